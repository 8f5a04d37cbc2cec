-- A size budget: methods are taken by their weight per byte of IL while they fit, and the rest is dropped. Among equals
-- the one that ran first wins. Use it as `--policy budget:200k --assembly app.dll`; k is 1,024 bytes and m 1,024 k.
local policy = require "pgolua.policy"

local UNITS = { [""] = 1, b = 1, k = 1 << 10, kb = 1 << 10, kib = 1 << 10, m = 1 << 20, mb = 1 << 20, mib = 1 << 20 }

local number, unit = table.concat({ ... }, ","):lower():match "^([%d.]+) *(%a*)$"
if not (tonumber(number) and UNITS[unit]) then
  error "give the bytes of IL to spend, as in budget:50000 or budget:200k"
end
local budget = tonumber(number) * UNITS[unit]

---@param a {worth: number, order: number, index: integer}
---@param b {worth: number, order: number, index: integer}
local function is_better(a, b)
  if a.worth ~= b.worth then
    return a.worth > b.worth
  end
  return a.order < b.order or a.order == b.order and a.index < b.index
end

return policy.survey(function(profile, _, size_of)
  local ranked = {}
  for entry in profile:entries() do
    local size, order = size_of(entry), entry.order or math.huge
    if size then
      ranked[#ranked + 1] = { entry = entry, size = size, worth = entry.weight / size, order = order, index = #ranked }
    end
  end
  if #ranked == 0 and #profile > 0 then
    error "no method's size is known; name the assemblies to compile with --assembly"
  end
  table.sort(ranked, is_better)

  -- A method of no known size is not in the image, so it costs nothing and stays as it is.
  local verdicts, left = {}, budget
  for _, method in ipairs(ranked) do
    local fits = method.entry.executed and method.size <= left
    verdicts[method.entry], left = fits and "hot" or "drop", fits and left - method.size or left
  end
  return function(entry)
    return verdicts[entry]
  end
end)
