-- rules.data_reach.
local DataGraph = require "pgolua.trim.data_graph"
local call_site = require "pgolua.trim.call_site"

-- A `dynamic` call names its method only as text.
local LATE_CALL = "[Microsoft.CSharp]Microsoft.CSharp.RuntimeBinder.Binder::InvokeMember"

---@param type pgolua.Signature
---@return boolean
local function may_give_data(type)
  local inner = type.element or type.arguments[#type.arguments]
  return type.full_name == "System.Object" or (inner or type).full_name == "System.Type"
end

---@param site pgolua.CallSite
---@return pgolua.Signature[] roots
---@return boolean are_all
local function data_of(site)
  local roots, are_all, parameters = {}, true, site.method.parameters
  local count = #site.method.generic_parameters
  for index = #site.type_arguments - count + 1, #site.type_arguments do
    roots[#roots + 1] = site.type_arguments[index]
    are_all = are_all and not require("pgolua.trim.generics").first_parameter(site.type_arguments[index])
  end
  for index, parameter in ipairs(parameters) do
    if may_give_data(parameter.type) then
      local types = site:types(site.operands[#site.operands - #parameters + index])
      -- What a collection of types holds is unknown, though it is declared as one that mentions System.Type.
      local is_list = parameter.type.arguments[1] and types and types[1] and types[1].arguments[1]
      are_all = are_all and types ~= nil and not is_list
      for _, type in ipairs(not is_list and types or {}) do
        roots[#roots + 1] = type
      end
    end
  end
  return roots, are_all
end

---@param state table
---@param site pgolua.CallSite
---@return boolean
local function may_call_late(state, site)
  for _, name in ipairs(site:constants(site.operands[2]) or {}) do
    if state.names[name] then
      return true
    end
  end
  return false
end

-- The rules of one pass share a graph if they look for the same types. The keys are each pass's reaches.
local graphs = setmetatable({}, { __mode = "k" })

---@param reaches pgolua.Reaches
---@param library pgolua.Module
---@param rule pgolua.Rule
---@return pgolua.DataGraph
local function graph_for(reaches, library, rule)
  local key, origins = ("%p %s %s"):format(library, rule.reach, table.concat(rule.options.holds, " ")), reaches.origins
  graphs[reaches] = graphs[reaches] or {}
  graphs[reaches][key] = graphs[reaches][key]
    or DataGraph.new(library.program, rule.options.holds, function(module)
      return module == library or origins:of(module) == "runtime"
    end)
  return graphs[reaches][key]
end

---@param rule pgolua.Rule
---@param context pgolua.RuleContext
---@param place pgolua.ReachSite
local function widen(rule, context, place)
  local widening = assert(require("pgolua.trim.widening").parse(rule.reach))
  place.where = rule.where
  context.state.reaches:widen(widening, place)
end

return require("pgolua.rules.define").kind("data_reach", {
  subject = "members",
  arguments = { "reach", "options" },
  check = function(rule)
    local _, problem = require("pgolua.trim.widening").parse(rule.reach)
    if type(rule.options) ~= "table" or type(rule.options.holds) ~= "table" then
      return 'needs the types that wake it, as in { holds = { "System.Type" } }'
    end
    return problem and "cannot say that: " .. problem
  end,
  roots = function(_, context)
    local state, names = context.state, {}
    for _, method in ipairs(context:find "method") do
      names[method.name], state.library = true, method.module
      context:watch(method)
    end
    local binder = state.library and context.program:find_module "Microsoft.CSharp"
    for method in binder and binder:methods(LATE_CALL) or function() end do
      context:watch(method)
    end
    state.names = names
  end,
  call = function(rule, context, site)
    local state, reaches = context.state, call_site.reaches_of(site)
    local is_late = site.method.module ~= state.library
    -- Searching is slow, and can add nothing to a reach that is in force.
    if not reaches or reaches:needs_no_more_sites(rule.reach) then
      return
    elseif site.caller.module == state.library or (is_late and not may_call_late(state, site)) then
      return
    end
    state.reaches, state.graph = reaches, state.graph or graph_for(reaches, state.library, rule)
    local roots, are_all = {}, false
    if not (is_late or rule.options.any_data) then
      roots, are_all = data_of(site)
    end
    local place = { module = site.caller.module, origin = site.caller, offset = site.offset }
    local holds, is_open = state.graph:search(roots)
    if holds then
      widen(rule, context, place)
    elseif (is_open or not are_all) and not state.open_place then
      state.open_place = place
      for _, type in ipairs(state.graph:offering_types()) do
        context:watch(type, "kept")
      end
    end
  end,
  type = function(rule, context)
    widen(rule, context, context.state.open_place)
  end,
})
