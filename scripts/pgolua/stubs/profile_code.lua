---@meta
-- luacheck: ignore 212 241
-- Where profiles meet code, as bindings/profile_flow.c and profile_carry.c define it. Nothing runs this file.

---@class pgolua.Block
---@field count? integer how often it ran, by the profile that is attached to its program; nil when unknown
---@field weights table<pgolua.Block, integer> how often it led to each successor; an unknown edge is absent

---@class pgolua.Profile
local Profile = {}

---Gives the program's blocks their `count` and `weights`, in place of any earlier profile's. What was not counted is
---solved for, and a generic method has the sum of its instantiations. A method without counts, or whose counts do not
---fit its body, has only unknown ones. An entry with both block and edge counts stands for two runs, which add up.
---Later changes to the profile, and closing it, have no effect.
---@param program pgolua.Program
function Profile:attach(program) end

---The entries whose counts were taken in another body than the one that the program has.
---@param program pgolua.Program
---@return pgolua.Entry[]
function Profile:misfits(program) end
