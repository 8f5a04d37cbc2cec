-- Which assemblies of the output --compile works on.
local paths = require "pgolua.internal.files.paths"
local rids = require "pgolua.internal.dotnet.rids"

local compile_choice = {}

---Of the files that have one assembly's name, the host loads the one for the narrowest platform.
---@param file pgolua.File
---@param target pgolua.Rid
---@return integer? rank nil if the host never loads it as code there
local function rank_of(file, target)
  local text = file.target:match "^runtimes/([^/]+)/"
  local rid = text and rids.parse(text)
  if not file.module or file.is_satellite or file.is_plugin or text and rids.is_foreign(text, target) then
    return nil
  elseif not rid then
    return paths.stem(file.target) == file.module.name and 1 or 0
  end
  return (rid.architecture and 8 or 2) + (rid.system == target.system and 2 or rid.system ~= "unix" and 1 or 0)
end

---The assemblies of the output that the program loads on a platform, one for each name.
---@param files pgolua.File[]
---@param all pgolua.Outcomes
---@param target pgolua.Rid
---@return pgolua.Outcome[]
function compile_choice.loaded(files, all, target)
  local loaded, places, ranks = {}, {}, {}
  for _, file in ipairs(files) do
    local rank = all[file].action ~= "left out" and rank_of(file, target)
    local name = rank and file.module.is_assembly and file.module.name:lower()
    if name and not name:find "/" and rank > (ranks[name] or -1) then
      places[name], ranks[name] = places[name] or #loaded + 1, rank
      loaded[places[name]] = all[file]
    end
  end
  return loaded
end

---Whether an image lost code that may run. What was removed, or stays only for reflection, needs none.
---@param written pgolua.OutputResult
---@param mode pgolua.NativeMode
---@return boolean
local function misses_code(written, mode)
  local bodies = written.bodies
  return mode ~= "keep"
    or written.native_obstacle ~= nil
    or bodies.changed + bodies.inlines_changed + bodies.names_removed + bodies.not_understood > 0
end

---@param outcome pgolua.Outcome
---@param output pgolua.Module as it was written
---@param mode pgolua.NativeMode
---@return boolean
function compile_choice.lacks_code(outcome, output, mode)
  local input = assert(outcome.file.module)
  if input.obstacle or output.is_ready_to_run then
    return false
  elseif input.is_ready_to_run and not misses_code(assert(outcome.written), mode) then
    return false
  end
  for _, method in ipairs(output:search "method") do
    if method.has_body then
      return true
    end
  end
  return false
end

return compile_choice
