-- The summary of `trim` as lines of text. Long lists are cut short unless the report names every method.
local cause_text = require "pgolua.trim.cause_text"
local figures = require "pgolua.internal.text.figures"
local native_text = require "pgolua.trim.native_text"

local counted, grouped = figures.counted, figures.grouped

local SHORT_LIST = 10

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
  return ("%-32s %s%s"):format(cause_text(cause), cause.name, cause.where and (" (%s)"):format(cause.where) or "")
end

---@param rule table
local function idle_line(rule)
  return ("%s (%s): %s"):format(rule.name, rule.where, rule.reason)
end

---@param switch table
local function switch_line(switch)
  return ("%s=%s (%s)"):format(switch.name, switch.value, switch.source)
end

---@param entry table a switch or a file
local function cost_line(entry)
  local subject = entry.path and ("%s, %s"):format(entry.path, counted(entry.bytes_before, "byte"))
  return ("%s: %s"):format(subject or ("%s=%s"):format(entry.name, entry.value), entry.cost)
end

---@param entries table[]
---@param test fun(entry: table): any
---@param chosen? table[] a list to add to
---@return table[]
local function choose(entries, test, chosen)
  chosen = chosen or {}
  for _, entry in ipairs(entries) do
    chosen[#chosen + 1] = test(entry) and entry or nil
  end
  return chosen
end

---@param resource table
local function resource_line(resource)
  return ("%s: %s"):format(resource.assembly, resource.name)
end

---@param call table
local function call_line(call)
  return ("%s at IL_%04x (%s): %s"):format(call.method, call.offset, call.rule, call.reason)
end

local EXTRAS = { satellites = "satellite", documentation = "documentation file", symbols = "PDB" }

---A line for each rule and each kind of file. The files themselves are listed among those left out.
---@param report table
---@return string[]
local function extra_lines(report)
  local bytes, groups, order = {}, {}, {}
  for _, file in ipairs(report.files) do
    bytes[file.path] = file.bytes_before
  end
  for _, extra in ipairs(report.extras_removed) do
    local noun = extra.embedded and "embedded PDB" or EXTRAS[extra.kind]
    local key = noun .. extra.rule
    if not groups[key] then
      groups[key] = { noun = noun, rule = extra.rule, embedded = extra.embedded, bytes = 0 }
      order[#order + 1] = groups[key]
    end
    table.insert(groups[key], extra.path)
    groups[key].bytes = groups[key].bytes + bytes[extra.path]
  end
  for index, group in ipairs(order) do
    local more = group[2] and (" and %s more"):format(grouped(#group - 1)) or ""
    local detail = group.embedded and "from " .. group[1] .. more or counted(group.bytes, "byte")
    order[index] = ("%s, %s (%s)"):format(counted(#group, group.noun), detail, group.rule)
  end
  return order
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
  local gone = #choose(report.files, function(file)
    return file.action == "left out"
  end)
  local written = ("%s changed, %s copied"):format(counted(#report.files - gone, "file"), grouped(report.files_copied))
  if report.mode ~= "fold" or gone > 0 then
    written = ("%s, %s left out (%s mode)"):format(written, grouped(gone), report.mode)
  end
  local folded = ("%s changed, %s removed"):format(
    counted(report.methods_changed, "method"),
    counted(report.blocks_removed, "block")
  )
  local lines = {
    ("%s: %s; %s"):format(report.output, sizes(report), written),
    ("%s, %s of IL saved"):format(folded, counted(report.il_bytes_removed, "byte")),
    native_text.headline(report),
  }
  lines[#lines + 1] = report.compiled and native_text.compiled_headline(report.compiled)
  return lines
end

---@param profile table
---@return string
local function profile_line(profile)
  local line = "%s: %s stay and %s went; counts moved in %s and were lost in %s"
  return line:format(
    profile.output,
    counted(profile.methods, "method"),
    grouped(profile.removed),
    grouped(profile.moved),
    grouped(profile.counts_lost)
  )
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
  local reach_report = report.reaches and require "pgolua.trim.reach_report"
  for _, line in ipairs(reach_report and reach_report.question_lines(report) or {}) do
    lines[#lines + 1] = line
  end
  local files = choose(report.files, function(file)
    return file.action ~= "left out" or report.methods
  end)
  local set = choose(report.switches, function(switch)
    return switch.set_by_pgolua
  end)
  local folded = choose(report.switches, function(switch)
    return switch.folded and not switch.set_by_pgolua
  end)
  local causes = choose(report.causes, function(cause)
    return cause.methods_changed > 0 and (cause.kind ~= "xml" or cause.blocks_removed > 0 or report.methods)
  end)
  local idle = choose(report.idle_rules, function(rule)
    return not rule.optional
  end)
  choose(report.idle_rules, function(rule)
    return rule.optional
  end, idle)
  local function has_cost(entry)
    return entry.cost
  end
  section("Files:", files, file_line)
  section("Left out:", report.methods and {} or require "pgolua.trim.left_out_text"(report.files), tostring, true)
  section("Deleted, since an earlier run wrote them and this one does not:", report.deleted or {}, tostring, true)
  section("Native code that was compiled:", report.compiled and report.compiled.files or {}, native_text.compiled_line)
  section("Native code that was dropped:", native_text.dropped(report.native), tostring, true)
  local not_carried = native_text.not_carried(report.native, report.methods ~= nil)
  section("Lost all native code, so that the JIT must compile what runs:", not_carried, tostring, true)
  section("Removed by:", causes, cause_line, true)
  section("Files that rules removed:", extra_lines(report), tostring, true)
  section("Rules that changed nothing:", idle, idle_line)
  section("Switches set, in the code and in the runtimeconfig:", set, switch_line, true)
  section("Switches folded in, which the runtimeconfig can no longer change:", folded, switch_line, true)
  section("What it cost:", choose(report.files, has_cost, choose(report.switches, has_cost)), cost_line, true)
  if reach_report and (report.methods or not report.questions[1]) then
    section("Kept, since reflection may reach them:", report.reaches, reach_report.reach_line)
    section("Kept whole:", report.kept_whole, tostring)
  end
  section("Profile:", { report.profile }, profile_line)
  section("Resources removed:", report.resources_removed, resource_line)
  section("Lost their signature:", report.signatures_lost, tostring)
  section("Calls that rules left:", report.calls_left, call_line)
  section("Calls removed, whose arguments still have an effect:", report.effects_kept, call_line)
  section("Methods not folded:", report.methods_not_folded, unfolded_line)
  section("Methods changed:", report.methods or {}, method_line)
  return lines
end
