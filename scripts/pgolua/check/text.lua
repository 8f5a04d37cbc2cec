-- The report of a check as lines of text.
local core = require "pgolua.core"
local figures = require "pgolua.internal.text.figures"

local counted, grouped = figures.counted, figures.grouped

local SENTENCES = {
  rule = "Your rule %s",
  option = "%s",
  guard = "The feature guard %s is made false",
  native = "The %s that was carried",
  assembly = "The assembly %s is needed whole",
}

---@param cause pgolua.CheckCause
---@return string
local function headline(cause)
  local sentence = cause.kind == "switch" and ("The switch %s=%s"):format(cause.name, cause.value)
    or cause.kind == "type" and ("The type %s is needed, in %s"):format(cause.name, cause.assembly)
    or SENTENCES[cause.kind]:format(cause.name)
  return cause.where and ("%s (%s)"):format(sentence, cause.where) or sentence
end

---@param line? string
---@return string
local function shown(line)
  return line == "" and "(an empty line)" or line or "(no such line)"
end

---@param report pgolua.CheckReport
---@param add fun(line: string, ...: any)
local function add_differences(report, add)
  local is_unstable = report.verdict == "unstable"
  for _, difference in ipairs(report.differences) do
    add("")
    add(difference.line and "Line %d of %s:" or "How it ended:", difference.line, difference.what)
    add("  %-9s%s", is_unstable and "first:" or "input:", shown(difference.expected))
    add("  %-9s%s", is_unstable and "later:" or "trimmed:", shown(difference.actual))
  end
end

---@param report pgolua.CheckReport
---@param add fun(line: string, ...: any)
local function add_causes(report, add)
  if report.causes[1] then
    add("")
    add(
      report.timed_out and report.explained and "Time ran out, so these are enough but may not all be causes:"
        or "Caused by:"
    )
  end
  for _, cause in ipairs(report.causes) do
    add("  %s", headline(cause))
    for _, member in ipairs(cause.members or {}) do
      add("    for %s", member)
    end
    if cause.symptom then
      add("    with only this wrong, %s", cause.symptom)
    end
  end
  if not report.explained then
    add("")
    add("No %scause was found.", report.causes[1] and "other " or "")
    add(
      report.timed_out and "Time ran out; --search-time gives the search longer."
        or "It differs with every assembly whole and with none of your rules, so it may read its own files."
    )
  end
end

---@param report pgolua.CheckReport
---@param add fun(line: string, ...: any)
local function add_advice(report, add)
  local repair, has_rules = report.repair, report.explained
  for _, cause in ipairs(report.causes) do
    has_rules = has_rules and cause.rule ~= nil
  end
  if repair then
    local verb, count = repair.replaced and "Replaced the earlier" or "Wrote", counted(repair.rules, "rule")
    add("")
    add("%s %s, with %s. The output is then %s bytes.", verb, repair.path, count, grouped(repair.bytes_after))
    add("It covers only what this command exercised. To use it, trim with --rules %s.", repair.path)
  elseif report.not_repaired then
    add("")
    add("No rule file was written, since %s.", report.not_repaired)
  elseif has_rules then
    add("")
    add "--repair keep.lua writes rules that mend this."
  end
end

---@param report pgolua.CheckReport
---@return string[]
return function(report)
  local lines = {}
  local function add(line, ...)
    lines[#lines + 1] = core.printable(line:format(...))
  end
  if report.verdict == "unstable" then
    add "unstable: runs of the input differ from each other, so no trim can be judged"
    add_differences(report, add)
    add("")
    add "Leave out the lines that vary with --ignore TEXT, and have the command change no file that it reads."
    return lines
  end
  local sizes = ("%s -> %s bytes, %s mode"):format(
    grouped(report.bytes_before),
    grouped(report.bytes_after),
    report.mode
  )
  if report.verdict == "same" then
    add("same: the trimmed program gave the input's output and %s (%s)", report.ending, sizes)
    add "This covers only what the command exercised. There is nothing to repair."
    return lines
  end
  local verb = report.repair and "did not behave" or "does not behave"
  add("%s: the trimmed program %s as the input does (%s)", report.verdict, verb, sizes)
  add_differences(report, add)
  add_causes(report, add)
  add_advice(report, add)
  return lines
end
