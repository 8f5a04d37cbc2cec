-- Lists the methods of assemblies, with their IL and basic blocks, or counts them.
local Command = require "pgolua.command"
local listing = require "pgolua.report.listing"
local paths = require "pgolua.internal.files.paths"
local pgo = require "pgolua"
local references = require "pgolua.internal.dotnet.references"

local command = Command.new("inspect", "List the methods, IL and basic blocks of .NET assemblies, or count them.")
local parser = command.parser
parser:argument("file", "An assembly, or a folder of them."):args "+"
parser:option("--method", "Only the methods that this selector names."):argname("SELECTOR"):count "*"
parser:flag("--il", "Show locals, exception regions and instructions.")
parser:flag("--blocks", "Show basic blocks and the edges between them.")
parser:flag("--native", "Show ReadyToRun code: its bytes by method and by block, and what was inlined.")
parser:flag("--summary", "Count types, methods, bodies, instructions, regions and blocks.")
parser:option("--profile", "With --blocks: how often each block and edge ran."):argname "FILE"
parser:flag("--dead", "With --blocks: mark those that folding removes. DOT always does.")
parser:option("--rules", "Rules to fold by, as for trim; implies --dead."):argname("F.lua"):count "*"
local options = command:parse({ ... }, { variants = { "--blocks" } })
if not options.blocks and (options.profile or options.dead or options.rules[1]) then
  command:refuse "--profile, --dead and --rules need --blocks"
end
local Weights = options.native and require "pgolua.native.weights" or nil

---Opens the inputs on all cores. A native file is skipped in a folder, and is an error when named.
---@param program pgolua.Program
---@return pgolua.Module[]
local function open_inputs(program)
  local files, modules = {}, {}
  for _, input in ipairs(Weights and Weights.assemblies_of(options.file) or options.file) do
    local is_folder = paths.is_folder(input)
    for _, path in ipairs(is_folder and references.in_folder(input) or { input }) do
      files[#files + 1] = { number = program:add(path, paths.stem(path), true), in_folder = is_folder }
    end
  end
  program:open_shipping()
  for _, file in ipairs(files) do
    local module, problem, is_native = program:open(file.number)
    if not module and not (is_native and file.in_folder) then
      error(problem, 0)
    end
    modules[#modules + 1] = module
  end
  if #modules == 0 then
    error(table.concat(options.file, ", ") .. ": no .NET assembly is in there", 0)
  end
  return modules
end

---@param program pgolua.Program
---@return pgolua.Method[]
local function select_methods(program)
  local methods, seen = {}, {}
  for _, text in ipairs(#options.method > 0 and options.method or { "*" }) do
    local selector = require("pgolua.internal.selector").parse(text)
    local found = selector:in_program(program, "method")
    if #found == 0 and #options.method > 0 then
      error(selector:explain_miss(program, "method"), 0)
    end
    for _, method in ipairs(found) do
      methods[#methods + 1] = not seen[method] and method or nil
      seen[method] = true
    end
  end
  return methods
end

---An operand whose definition is at hand needs less spelled out, and a composite needs its assemblies.
---@param program pgolua.Program
---@param modules pgolua.Module[]
local function add_references(program, modules)
  local assemblies = {}
  for index, module in ipairs(modules) do
    assemblies[index] = module.path
  end
  references.add_for_files(program, assemblies)
end

local program <close> = pgo.program(options.jobs)
local modules = open_inputs(program)
command:step "open"

if Weights then
  add_references(program, modules)
end
local weights = Weights and Weights.new(modules)
local report = pgo.json.object({}, listing.KEYS)
if options.summary then
  listing.add_summary(report, modules, program:census(modules))
  report.native_bytes = weights and weights:total() or nil
end
if not options.summary or options.il or options.blocks or #options.method > 0 then
  local methods = select_methods(program)
  if options.il and not Weights then
    add_references(program, modules)
  end
  local entries = listing.describe(methods, { il = options.il, blocks = options.blocks, weights = weights })
  if options.profile then
    add_references(program, modules)
    require("pgolua.report.blocks").add_counts(entries, methods, modules, options.profile, command:warner())
  end
  if options.dead or options.rules[1] or options.format == "dot" then
    require("pgolua.report.blocks").add_deaths(entries, methods, modules, options.rules, command:warner())
  end
  -- The summary's `methods` is a count.
  report[options.summary and "listing" or "methods"] = entries
end
command:step "read"
command:finish(report, listing.lines)
