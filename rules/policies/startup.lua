-- Startup only: what ran at startup is hot, and the rest is dropped.
-- Use it as `--policy startup`, or as `--policy startup:NAME` for a scenario of another name.
local policy = require "pgolua.policy"

local name = ... or "startup"

return policy.define(function(entry, scenario)
  return entry.mask & scenario[name] ~= 0 and entry.executed and "hot" or "drop"
end)
