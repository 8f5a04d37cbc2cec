-- Common to all: what ran in every scenario is hot, and the rest is dropped. Use it as `--policy common`.
local policy = require "pgolua.policy"

return policy.survey(function(_, scenario)
  local all = 0
  for _, bit in pairs(scenario) do
    all = all | bit
  end
  if all == 0 then
    error "the profile has no scenarios; give each file as --scenario NAME=FILE"
  end
  return function(entry)
    return entry.mask & all == all and entry.executed and "hot" or "drop"
  end
end)
