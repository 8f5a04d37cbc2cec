-- The steps of `report.inspect`: opens assemblies, selects their methods, and has them listed or counted.
local App = require "pgolua.internal.dotnet.application"
local SourceLines = require "pgolua.internal.source_lines"
local listing = require "pgolua.report.listing"
local pgo = require "pgolua"
local stats = require "pgolua.stats"

local inspection = {}

---@param program pgolua.Program
---@param selectors string[]
---@return pgolua.Method[]
local function select_methods(program, selectors)
  local methods, seen = {}, {}
  for _, text in ipairs(selectors) do
    local selector = require("pgolua.internal.selector").parse(text)
    local found = selector:in_program(program, "method")
    if #found == 0 then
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

---A handle holds on to its method's decoded body, so none is kept once it has been visited.
---@param app pgolua.App
---@param selected? pgolua.Method[] all by default
---@param visit fun(method: pgolua.Method)
local function each_method(app, selected, visit)
  local function use_up(methods)
    for index = 1, #methods do
      visit(methods[index])
      methods[index] = false
    end
  end
  if selected then
    return use_up(selected)
  end
  for _, module in ipairs(app.modules) do
    for type in module:types() do
      use_up(type:search "method")
    end
  end
end

---@param app pgolua.App
---@param options pgolua.InspectOptions
---@param weights? pgolua.NativeWeights
---@param warn fun(message: string)
---@param visit fun(entry: table)
local function list_methods(app, options, weights, warn, visit)
  local selected = options.methods and options.methods[1] and select_methods(app.program, options.methods) or nil
  local rule_files, add_counts, finish_counts, add_deaths = options.rules or {}, nil, nil, nil
  if options.il or options.profile then
    app:add_references() -- an operand whose definition is at hand needs less spelled out
  end
  if options.profile then
    add_counts, finish_counts = require("pgolua.report.blocks").counter(app, options.profile, warn)
  end
  if options.dead or rule_files[1] then
    add_deaths = require("pgolua.report.blocks").death_marker(app, rule_files, warn)
  end
  local detail = { il = options.il, blocks = options.blocks, weights = weights, lines = SourceLines.new(warn) }
  local module, view
  each_method(app, selected, function(method)
    if options.il and method.module ~= module then
      -- A new workspace for each module, so that what is remembered of names does not grow with the program.
      local View = require "pgolua.edit.view"
      module, view = method.module, View.of(View.new_workspace(app.program), method.module)
      detail.shadowed = require("pgolua.edit.spelling").shadowed(view)
    end
    local entry = listing.describe({ method }, detail, view)[1]
    if add_counts then
      add_counts(entry, method)
    end
    if add_deaths then
      add_deaths(entry, method)
    end
    visit(entry)
  end)
  if finish_counts then
    finish_counts()
  end
end

---In a summary, `methods` is a count.
---@param options pgolua.InspectOptions
---@return string
function inspection.key_of_methods(options)
  return options.summary and "listing" or "methods"
end

---@param inputs string[]
---@param options pgolua.InspectOptions
---@param warn fun(message: string)
---@param visit? fun(entry: table) is given each method, and the report's list then stays empty
---@return table
function inspection.run(inputs, options, warn, visit)
  if not options.blocks and (options.profile or options.dead or options.rules and options.rules[1]) then
    error("the options `profile`, `dead` and `rules` need `blocks`", 0)
  end
  inputs = options.native and require("pgolua.native.weights").assemblies_of(inputs) or inputs
  local app <close> = App.open(inputs, { alone = options.alone, jobs = options.jobs, warn = warn })
  local program, modules = app.program, app.modules
  stats.phase "open"

  local report, weights = pgo.json.object({}, listing.KEYS), nil
  if options.native then
    app:add_references()
    weights = require("pgolua.native.weights").new(modules)
  end
  if options.summary then
    listing.add_summary(report, modules, program:census(modules))
    report.native_bytes = weights and weights:total()
  end
  if not options.summary or options.il or options.blocks or options.methods and options.methods[1] then
    local entries = {}
    report[inspection.key_of_methods(options)] = entries
    list_methods(app, options, weights, warn, visit or function(entry)
      entries[#entries + 1] = entry
    end)
  end
  return report
end

return inspection
