-- The steps of `report.inspect`: opens assemblies, selects their methods, and has them listed or counted.
local App = require "pgolua.internal.dotnet.application"
local listing = require "pgolua.report.listing"
local pgo = require "pgolua"
local stats = require "pgolua.stats"

local inspection = {}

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

---@param app pgolua.App
---@param options pgolua.InspectOptions
---@param weights? pgolua.NativeWeights
---@param warn fun(message: string)
---@return table[]
local function list_methods(app, options, weights, warn)
  local program, rule_files = app.program, options.rules or {}
  local methods = select_methods(program, options.methods or {})
  if options.il or options.profile then
    app:add_references() -- an operand whose definition is at hand needs less spelled out
  end
  local entries = listing.describe(methods, {
    il = options.il,
    blocks = options.blocks,
    weights = weights,
    lines = require("pgolua.internal.source_lines").new(warn),
  })
  if options.profile then
    require("pgolua.report.blocks").add_counts(entries, methods, app, options.profile, warn)
  end
  if options.dead or rule_files[1] then
    require("pgolua.report.blocks").add_deaths(entries, methods, app, rule_files, warn)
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
    -- The summary's `methods` is a count.
    report[options.summary and "listing" or "methods"] = list_methods(app, options, weights, warn)
  end
  return report
end

return inspection
