-- Any of: what ran in at least one of some scenarios is hot, and the rest is dropped.
-- Use it as `--policy any_of:startup,checkout`.
local policy = require "pgolua.policy"

local names = { ... }
if #names == 0 then
  error "name the scenarios, as in any_of:startup,checkout"
end

return policy.define(function(entry, scenario)
  local wanted = 0
  for _, name in ipairs(names) do
    wanted = wanted | scenario[name]
  end
  return entry.mask & wanted ~= 0 and entry.executed and "hot" or "drop"
end)
