-- Stands in for ILLink: takes the command line that the SDK gives it, and writes the same folder.
local illink = require "pgolua.illink"
local stats = require "pgolua.stats"

-- ILLink leaves the codes from 6001 up to other tools.
local NOT_HONOURED, SYMBOLS_DROPPED, NOT_DELETED, NOT_CARRIED, POOR_PROFILE = 6001, 6002, 6004, 6006, 6007
local IDLE_RULE, TOO_NEW = 6008, 6009

local command = illink.parse { ... }
stats.phase "options"
if command.help or command.version then
  return io.write(command.help and illink.usage() or ("pgolua %s\n"):format(require("pgolua").version))
elseif command.stats then
  stats.start()
end
for _, wish in ipairs(command.unhonoured) do
  illink.note(command, NOT_HONOURED, "pgolua does not honour " .. wish)
end

local summary = illink.guard(function()
  local settings = illink.settings(command)
  if settings.source.too_new then
    local advice = "; update pgolua, or publish with UsePgolua=false"
    illink.note(command, TOO_NEW, "The program is copied and not trimmed: " .. settings.source.too_new .. advice)
  end
  -- A run warns only of its profile, and the writing only of symbols.
  local code = POOR_PROFILE
  function settings.warn(message)
    illink.note(command, code, message)
  end
  -- The result is left open: the process ends sooner than the program could be freed.
  local result = require("pgolua.trim").run(settings)
  result:print_warnings()
  for _, sentence in ipairs(result.findings.idle_rules) do
    illink.note(command, IDLE_RULE, sentence)
  end
  code = SYMBOLS_DROPPED
  return not result.has_errors and result:write()
end) or os.exit(1, true)

for _, warning in ipairs(summary.not_deleted) do
  illink.note(command, NOT_DELETED, warning)
end
local loss = illink.describe_native_loss(command, summary)
if loss then
  illink.note(command, NOT_CARRIED, loss)
end
io.write(illink.describe(command, summary))
if command.stats then
  stats.print()
end
