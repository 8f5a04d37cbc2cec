-- The steps of `report.inspect`: opens assemblies, selects their methods, and has them listed or counted.
local listing = require "pgolua.report.listing"
local paths = require "pgolua.internal.files.paths"
local pgo = require "pgolua"
local references = require "pgolua.internal.dotnet.references"
local stats = require "pgolua.stats"

local inspection = {}

---Opens the inputs on all cores. A native file is skipped in a folder, and is an error when named.
---@param program pgolua.Program
---@param inputs string[]
---@param with_native? boolean a composite image stands for its assemblies
---@return pgolua.Module[]
local function open_inputs(program, inputs, with_native)
  local files, modules = {}, {}
  for _, input in ipairs(with_native and require("pgolua.native.weights").assemblies_of(inputs) or inputs) do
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
    error(table.concat(inputs, ", ") .. ": no .NET assembly is in there", 0)
  end
  return modules
end

---@param program pgolua.Program
---@param selectors string[] with none, every method is selected
---@return pgolua.Method[]
local function select_methods(program, selectors)
  local methods, seen = {}, {}
  for _, text in ipairs(#selectors > 0 and selectors or { "*" }) do
    local selector = require("pgolua.internal.selector").parse(text)
    local found = selector:in_program(program, "method")
    if #found == 0 and #selectors > 0 then
      error(selector:explain_miss(program, "method"), 0)
    end
    for _, method in ipairs(found) do
      if not seen[method] then
        methods[#methods + 1], seen[method] = method, true
      end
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

---@param modules pgolua.Module[]
---@param options pgolua.InspectOptions
---@param weights? pgolua.NativeWeights
---@param warn fun(message: string)
---@return table[]
local function list_methods(modules, options, weights, warn)
  local program, rule_files = modules[1].program, options.rules or {}
  local methods = select_methods(program, options.methods or {})
  if options.il and not weights then
    add_references(program, modules)
  end
  local entries = listing.describe(methods, { il = options.il, blocks = options.blocks, weights = weights })
  if options.profile then
    add_references(program, modules)
    require("pgolua.report.blocks").add_counts(entries, methods, modules, options.profile, warn)
  end
  if options.dead or rule_files[1] then
    require("pgolua.report.blocks").add_deaths(entries, methods, modules, rule_files, warn)
  end
  return entries
end

---@param inputs string[]
---@param options pgolua.InspectOptions
---@param warn fun(message: string)
---@return table
function inspection.run(inputs, options, warn)
  if not options.blocks and (options.profile or options.dead or options.rules and options.rules[1]) then
    error("the options `profile`, `dead` and `rules` need `blocks`", 0)
  end
  local program <close> = pgo.program(options.jobs)
  local modules = open_inputs(program, inputs, options.native)
  stats.phase "open"

  local report, weights = pgo.json.object({}, listing.KEYS), nil
  if options.native then
    add_references(program, modules)
    weights = require("pgolua.native.weights").new(modules)
  end
  if options.summary then
    listing.add_summary(report, modules, program:census(modules))
    report.native_bytes = weights and weights:total()
  end
  if not options.summary or options.il or options.blocks or options.methods and options.methods[1] then
    -- The summary's `methods` is a count.
    report[options.summary and "listing" or "methods"] = list_methods(modules, options, weights, warn)
  end
  return report
end

return inspection
