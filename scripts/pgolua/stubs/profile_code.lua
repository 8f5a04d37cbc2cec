---@meta
-- luacheck: ignore 212 241
-- Where profiles meet code, as bindings/profile_flow.c and profile_carry.c define it. Nothing runs this file.

---@class pgolua.Block
---@field count? integer how often it ran, by the profile that is attached to its program; nil when unknown
---@field weights table<pgolua.Block, integer> how often it led to each successor; an unknown edge is absent

---@class pgolua.Profile
local Profile = {}

---Gives the program's blocks their `count` and `weights`, in place of any earlier profile's. What was not counted is
---solved for, and a generic method has the sum of its counted instantiations. A method without counts, or whose
---counts do not fit its body, has only unknown ones. An entry with both block and edge counts stands for two runs,
---which add up. Later changes to the profile, and closing it, have no effect.
---@param program pgolua.Program
function Profile:attach(program) end

---The entries whose counts were taken in another body than the one that the program has.
---@param program pgolua.Program
---@return pgolua.Entry[]
function Profile:misfits(program) end

---@class pgolua.Carried
---@field removed integer entries whose method, or a type argument of it, is gone
---@field moved integer entries whose counts are now those of a changed body
---@field counts_lost integer entries whose body was replaced, or was not the one that they counted

---Changes the profile as a plan changes its program; call it once, when the plan is complete. Entries keep their old
---tokens until the profile is copied with the new program.
---@param plan pgolua.Plan
---@return pgolua.Carried
function Profile:carry(plan) end

---The types that the executed instantiations name: their owners and their type arguments.
---@param program pgolua.Program
---@return pgolua.Type[]
function Profile:generic_types(program) end

---@class pgolua.Entry
local Entry = {}

---Forgets its block and edge counts, its histograms, and the size of the body that they were for.
function Entry:clear_counts() end
