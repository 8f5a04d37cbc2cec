-- The methods in the perf map of a process, which the runtime writes as it compiles them. A name there reads
-- `instance bool [Assembly] Ns.Outer`1+Inner[System.Int32]::Name(!0&,string)`: it has the type arguments of the type,
-- but not those of the method.
local paths = require "pgolua.internal.files.paths"

local perf_map = {}

---Each method's address and name, in the order of their compiling.
---@param path string
---@return fun(): integer?, string?
function perf_map.methods(path)
  local next_line = paths.read(path):gmatch "(%x+) %x+ ([^\n]*)\n"
  return function()
    for address, name in next_line do
      if name:find("] ", 1, true) and name:find("::", 1, true) and not name:find("dynamicClass::", 1, true) then
        return tonumber(address, 16), name
      end
    end
  end
end

---@param parameters string with their parentheses
---@return integer
local function count_of(parameters)
  local outermost = parameters:sub(2, -2):gsub("%b<>", ""):gsub("%b[]", ""):gsub("%b()", "")
  return parameters == "()" and 0 or select(2, outermost:gsub(",", "")) + 1
end

---The definitions that a name may stand for. Overloads are told apart only by their number of parameters.
---@param program pgolua.Program
---@param name string
---@return pgolua.Method[]
function perf_map.resolve(program, name)
  local assembly, owner, member, parameters = name:match " %[([^][]+)%] (%S-)::(.-)(%b())$"
  local module, found = assembly and program:find_module(assembly), {}
  if not module then
    return found
  end
  -- The runtime escapes the characters that mean something in a type's name, such as a comma.
  local full_name = owner:gsub("%b[]$", ""):gsub("%+", "/"):gsub("\\", "")
  for _, method in ipairs(module:search("method", full_name, member)) do
    found[#found + 1] = #method.parameters == count_of(parameters) and method or nil
  end
  return found
end

return perf_map
