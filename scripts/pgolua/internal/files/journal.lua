-- Changes to a folder, each remembered so that all can be taken back.
local core = require "pgolua.core"
local paths = require "pgolua.internal.files.paths"

---@class pgolua.JournalStep
---@field path string what it changed
---@field earlier? string where it put the file that was there
---@field undo fun(): boolean?, string?

---@class pgolua.Journal
---@field private steps pgolua.JournalStep[]
local Journal = {}
Journal.__index = Journal

---@return pgolua.Journal
function Journal.new()
  return setmetatable({ steps = {} }, Journal)
end

---@private
---@param step table a step, but for `undo`
---@param action function that takes it back
---@param first string
---@param second string|integer
function Journal:record(step, action, first, second)
  function step.undo()
    return action(first, second)
  end
  table.insert(self.steps, step)
end

---@param from string
---@param to string
local function move(from, to)
  local moved, reason = os.rename(from, to)
  if not moved then
    error(("%s: cannot be moved to %s: %s"):format(from, to, reason), 0)
  end
end

---Moves a new file to where there is none.
---@param new string
---@param path string
function Journal:add(new, path)
  move(new, path)
  self:record({ path = path }, os.rename, path, new)
end

---@param path string
---@param aside string
function Journal:set_aside(path, aside)
  move(path, aside)
  self:record({ path = path, earlier = aside }, os.rename, aside, path)
end

---Swaps a new file with the one that it replaces, which leaves no moment without one of them.
---@param new string
---@param path string
---@return boolean? is_done some file systems cannot
function Journal:exchange(new, path)
  local is_done = core.exchange(new, path)
  if is_done then
    self:record({ path = path, earlier = new }, core.exchange, path, new)
  end
  return is_done
end

---Takes away the permissions that a mode lacks, where the file system allows it.
---@param path string
---@param mode integer
function Journal:narrow(path, mode)
  local present = paths.mode(path)
  if present & mode ~= present and core.set_mode(path, present & mode) then
    self:record({ path = path }, core.set_mode, path, present)
  end
end

---Takes back every step that it can, the last first.
---@return {step: pgolua.JournalStep, reason: string}[] failures
function Journal:undo()
  local failures = {}
  for index = #self.steps, 1, -1 do
    local is_undone, reason = self.steps[index].undo()
    if not is_undone then
      failures[#failures + 1] = { step = self.steps[index], reason = reason }
    end
  end
  return failures
end

return Journal
