-- The summary of `trim` as lines of text. Long lists are cut short unless the report names every method.

local SHORT_LIST = 10

---@param number integer
---@return string
local function grouped(number)
  local digits = tostring(math.abs(number)):reverse():gsub("%d%d%d", "%0,"):reverse():gsub("^,", "")
  return number < 0 and "-" .. digits or digits
end

---@param number integer
---@param noun string
local function counted(number, noun)
  return ("%s %s%s"):format(grouped(number), noun, number == 1 and "" or "s")
end

---@param entry {bytes_before: integer, bytes_after: integer}
local function sizes(entry)
  return ("%s -> %s bytes"):format(grouped(entry.bytes_before), grouped(entry.bytes_after))
end

---@param file table
local function file_line(file)
  local line = ("%s: %s"):format(file.path, file.action == "left out" and "left out" or sizes(file))
  if file.native_bytes_dropped > 0 then
    line = ("%s (%s were native code)"):format(line, grouped(file.native_bytes_dropped))
  end
  return file.follows and ("%s, since it was compiled together with %s"):format(line, file.follows) or line
end

---@param cause table
local function cause_line(cause)
  local counts = ("%s in %s"):format(counted(cause.blocks_removed, "block"), counted(cause.methods_changed, "method"))
  return ("%-26s %s%s"):format(counts, cause.name, cause.where and (" (%s)"):format(cause.where) or "")
end

---@param switch table
local function switch_line(switch)
  return ("%s=%s (%s)"):format(switch.name, switch.value, switch.source)
end

---@param resource table
local function resource_line(resource)
  return ("%s: %s"):format(resource.assembly, resource.name)
end

---@param call table
local function call_line(call)
  return ("%s at IL_%04x (%s)"):format(call.method, call.offset, call.rule)
end

---@param note table
local function unfolded_line(note)
  return ("%s: %s"):format(note.method, note.reason)
end

---@param method table
local function method_line(method)
  local counts = ("%d -> %d bytes of IL"):format(method.il_bytes_before, method.il_bytes_after)
  return ("%s: %s, %s (%s)"):format(
    method.name,
    counts,
    counted(method.blocks_removed, "block"),
    table.concat(method.causes, "; ")
  )
end

---@param report table
---@return string[]
local function headline(report)
  local written = ("%s changed, %s copied"):format(counted(#report.files, "file"), grouped(report.files_copied))
  local folded = ("%s changed, %s removed"):format(
    counted(report.methods_changed, "method"),
    counted(report.blocks_removed, "block")
  )
  local lines = {
    ("%s: %s; %s"):format(report.output, sizes(report), written),
    ("%s, %s of IL saved"):format(folded, counted(report.il_bytes_removed, "byte")),
  }
  if report.native_bytes_dropped > 0 then
    local other = report.bytes_before - report.bytes_after - report.native_bytes_dropped
    lines[3] = ("%s of ReadyToRun native code dropped, leaving IL only; %s saved apart from that"):format(
      counted(report.native_bytes_dropped, "byte"),
      grouped(other)
    )
  end
  return lines
end

---@param report table
---@return string[]
return function(report)
  local lines = headline(report)
  local function section(title, entries, to_line, is_whole)
    local shown = (is_whole or report.methods) and #entries or math.min(#entries, SHORT_LIST)
    lines[#lines + 1] = shown > 0 and "\n" .. title or nil
    for index = 1, shown do
      lines[#lines + 1] = "  " .. to_line(entries[index])
    end
    lines[#lines + 1] = shown < #entries and ("  and %s more; see --verbose"):format(grouped(#entries - shown)) or nil
  end
  local folded = {}
  for _, switch in ipairs(report.switches) do
    folded[#folded + 1] = switch.folded and switch or nil
  end
  section("Files:", report.files, file_line)
  section("Removed by:", report.causes, cause_line, true)
  section("Switches folded in, which the runtimeconfig can no longer change:", folded, switch_line, true)
  section("Resources removed:", report.resources_removed, resource_line)
  section("Lost their signature:", report.signatures_lost, tostring)
  section("Calls left by function rules:", report.calls_left, call_line)
  section("Methods not folded:", report.methods_not_folded, unfolded_line)
  section("Methods changed:", report.methods or {}, method_line)
  return lines
end
