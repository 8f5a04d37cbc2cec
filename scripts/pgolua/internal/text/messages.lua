-- Every warning and error goes to stderr through here. They quote names from the input, which must not give orders to a
-- terminal, even one that a build tool or a log viewer passes them on to.
local colour = require "pgolua.internal.text.colour"
local core = require "pgolua.core"

local messages = {}

---Prints one line, such as "a.cs(1,2): error IL2026: ...".
---@param line string
function messages.print(line)
  io.stderr:write(colour.severity(core.printable(line)), "\n")
end

---@param message string
function messages.warn(message)
  messages.print("pgolua: warning: " .. message)
end

return messages
