-- Lists where the 20 heaviest methods of a profile allocate: objects, arrays and boxes.
local pgo = require "pgolua"

assert(#arg == 2, "usage: pgolua allocations.lua APP PROFILE")
local app <close> = pgo.open_app(arg[1])
local profile <close> = pgo.profile.open(arg[2], { program = app })

local hot = {}
for method, entries in pairs(profile:resolve(app).entries) do
  local weight = 0
  for _, entry in ipairs(entries) do -- a generic method has an entry for each instantiation
    weight = weight + entry.weight
  end
  if weight > 0 and method.module.ships then
    hot[#hot + 1] = { method = method, weight = weight }
  end
end
table.sort(hot, function(a, b)
  return a.weight > b.weight or a.weight == b.weight and tostring(a.method) < tostring(b.method)
end)

for rank = 1, math.min(#hot, 20) do
  print(("%s, weight %g"):format(hot[rank].method, hot[rank].weight))
  for instruction in hot[rank].method:instructions() do
    local operation, operand = instruction.operation, instruction.operand
    local makes_struct = operation == "newobj" and operand and operand.declaring_type.is_value_type
    if operation == "newarr" or operation == "box" or operation == "newobj" and not makes_struct then
      print("  " .. tostring(instruction))
    end
  end
end
