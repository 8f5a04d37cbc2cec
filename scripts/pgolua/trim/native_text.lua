-- The summary's lines about native code.
local figures = require "pgolua.internal.text.figures"

local counted, grouped = figures.counted, figures.grouped

local native_text = {}

local LEFT_TO_JIT = {
  { "not_in_profile", "the profile does not choose them" },
  { "only_for_reflection", "only reflection might reach them" },
  { "changed", "their IL changed" },
  { "inlines_changed", "they inline a method that changed, or call one that a rule replaced" },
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
  end
  local other = grouped(report.bytes_before - report.bytes_after - dropped)
  local line = "%s of ReadyToRun native code dropped, leaving IL only; %s saved apart from that"
  return dropped > 0 and line:format(counted(dropped, "byte"), other) or nil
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

---@param image table an entry of `not_carried`
---@return string
function native_text.not_carried(image)
  local cost = image.native_bytes_dropped > 0 and (" (%s)"):format(counted(image.native_bytes_dropped, "byte")) or ""
  return ("%s%s: %s"):format(image.path, cost, image.reason)
end

return native_text
