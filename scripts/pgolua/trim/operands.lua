-- The operands of a watched call, with what rules need beyond the scanner's facts.

-- Calls that give the type, or the assembly, of their first operand.
local LEADS_TO = {
  ["System.Object::GetType"] = "type",
  ["System.Reflection.IntrospectionExtensions::GetTypeInfo"] = "type",
  ["System.Type::get_Assembly"] = "assembly",
  ["System.Reflection.Assembly::GetAssembly"] = "assembly",
}
local DEPTH_LIMIT = 8

---@param program pgolua.Program
---@return pgolua.Module? the only one with an entry point
local function entry_assembly(program)
  local found
  for module in program:modules() do
    if module.entry_point and found then
      return nil
    end
    found = found or module.entry_point and module
  end
  return found
end

---@param caller pgolua.Method
---@param offset integer
---@return pgolua.Site?
local function call_at(caller, offset)
  for site in caller:scan(offset) do
    if site.kind == "call" then
      return site
    end
  end
end

---@param call pgolua.Site? of Assembly.Load
---@param program pgolua.Program
---@return pgolua.Module? the assembly that its one literal names
local function loaded_assembly(call, program)
  local names = call and #call.operands == 1 and call.operands[1] or {}
  local name = #names == 1 and names[1].kind == "string" and names[1].value --[[@as string]]
  return name and program:find_module(name:match "^%s*([^,]-)%s*%f[,\0]" or "") or nil
end

---@param operand pgolua.Possibility[]
---@param caller pgolua.Method
---@param depth integer
local function explain(operand, caller, depth)
  for _, value in ipairs(operand) do
    local callee = value.kind == "result" and value.item
    local name = callee and ("%s::%s"):format(callee.declaring_type.full_name, callee.name)
    local call = LEADS_TO[name] and depth < DEPTH_LIMIT and call_at(caller, assert(value.offset))
    if value.kind == "parameter" and value.item == caller then
      value.parameter_of = caller
    elseif call then
      value.leads_to, value.elements = LEADS_TO[name], { call.operands[1] }
    elseif name == "System.Reflection.Assembly::GetExecutingAssembly" then
      value.assembly = caller.module
    elseif name == "System.Reflection.Assembly::GetEntryAssembly" then
      value.assembly = entry_assembly(caller.program)
    elseif name == "System.Reflection.Assembly::Load" then
      value.assembly = loaded_assembly(call_at(caller, assert(value.offset)), caller.program)
    elseif name == "System.Array::Empty" then
      value.kind, value.item, value.length, value.elements = "array", nil, 0, {}
    end
    for _, element in ipairs(value.elements or {}) do
      explain(element, caller, depth + 1)
    end
  end
end

---@param use pgolua.UseEvent
---@return pgolua.Possibility[][]
return function(use)
  local target = use.target --[[@as pgolua.Method]]
  local site = use.is_call and use.offset and call_at(use.caller, use.offset)
  if site and site.target == target then
    for _, operand in ipairs(site.operands) do
      explain(operand, use.caller, 0)
    end
    return site.operands
  end
  local operands = {}
  for index = 1, #target.parameters + (target.is_static and 0 or 1) do
    operands[index] = { { kind = "unknown" } }
  end
  return operands
end
