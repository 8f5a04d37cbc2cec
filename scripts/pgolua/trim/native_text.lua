-- The summary's lines about native code.
local figures = require "pgolua.internal.text.figures"

local counted, grouped = figures.counted, figures.grouped

local native_text = {}

local NAMES_SHOWN = 5
local LEFT_TO_JIT = {
  { "not_in_profile", "the profile does not choose them" },
  { "only_for_reflection", "only reflection might reach them" },
  { "changed", "their IL changed" },
  { "inlines_changed", "they inline or call a method that a rule changed" },
  { "names_removed", "they name something that was removed" },
  { "not_understood", "they hold something that pgolua cannot read" },
}

---@param count integer
local function bodies(count)
  return ("%s %s"):format(grouped(count), count == 1 and "body" or "bodies")
end

---@param report table the whole summary
---@return string? line
function native_text.headline(report)
  local native, dropped = report.native, report.native_bytes_dropped
  if native.bodies_kept > 0 then
    local line = "%s of ReadyToRun native code kept, in %s; %s dropped"
    return line:format(counted(native.bytes_kept, "byte"), bodies(native.bodies_kept), grouped(dropped))
  elseif report.compiled and report.compiled.files[1] then
    return dropped > 0 and ("%s of ReadyToRun native code dropped"):format(counted(dropped, "byte")) or nil
  end
  local saved = report.bytes_before - report.bytes_after - dropped
  local line = "%s of ReadyToRun native code dropped, leaving IL only; %s saved apart from that"
  return dropped > 0 and line:format(counted(dropped, "byte"), saved > 0 and grouped(saved) or "nothing") or nil
end

---@param entry table the summary's `compiled`, or one of its files
---@return string
local function added(entry)
  return counted(entry.bytes_added, "byte") .. (entry.bodies and ", in " .. bodies(entry.bodies) or "")
end

---@param compiled table the summary's `compiled`
---@return string
function native_text.compiled_headline(compiled)
  if not compiled.files[1] then
    local reason = compiled.by_profile and "that the profile chooses " or ""
    return ("Nothing compiled, since no assembly %slacks native code that crossgen2 can give it"):format(reason)
  end
  local files, extent = counted(#compiled.files, "file"), compiled.by_profile and "by the profile" or "whole"
  local line = "%s compiled %s for %s by crossgen2 %s, adding %s"
  return line:format(files, extent, compiled.target, compiled.version, added(compiled))
end

---@param file table one of the compiled files
---@return string
function native_text.compiled_line(file)
  return ("%s: %s"):format(file.path, added(file))
end

---@param native table the summary's `native`
---@return string[]
function native_text.dropped(native)
  local lines, counts = {}, native.bodies_dropped
  lines[1] = counts.removed > 0 and ("%s went with their methods or types"):format(bodies(counts.removed)) or nil
  for _, reason in ipairs(LEFT_TO_JIT) do
    local count = counts[reason[1]]
    lines[#lines + 1] = count > 0 and ("%s left to the JIT, since %s"):format(bodies(count), reason[2]) or nil
  end
  return lines
end

---A line for each reason, with the images that it holds for.
---@param native table the summary's `native`
---@param is_verbose boolean
---@return string[]
function native_text.not_carried(native, is_verbose)
  local groups, lines = {}, {}
  for _, image in ipairs(native.not_carried) do
    if not groups[image.reason] then
      groups[image.reason] = { reason = image.reason, bytes = 0 }
      groups[#groups + 1] = groups[image.reason]
    end
    local group = groups[image.reason]
    group[#group + 1], group.bytes = image.path, group.bytes + image.native_bytes_dropped
  end
  for index, group in ipairs(groups) do
    local shown = is_verbose and #group or math.min(#group, NAMES_SHOWN)
    local names = table.concat(group, ", ", 1, shown)
      .. (shown < #group and (" and %d more"):format(#group - shown) or "")
    local cost = group.bytes > 0 and (" (%s)"):format(counted(group.bytes, "byte")) or ""
    lines[index] = ("%s%s: %s"):format(names, cost, group.reason)
  end
  return lines
end

return native_text
