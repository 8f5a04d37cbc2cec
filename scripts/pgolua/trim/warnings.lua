-- What a pass has to say, less what the settings hide; and its printing.
local diagnostics = require "pgolua.trim.diagnostics"

local warnings = {}

---@class pgolua.Findings
---@field xml pgolua.Diagnostic[] about the files and their XML
---@field trimming pgolua.Diagnostic[] about the code
---@field unresolved string[]
---@field idle_rules string[] a sentence on each rule that changed nothing, unless it is optional
---@field unresolved_are_errors boolean
---@field has_errors boolean

---Reads lists of codes such as "IL2026,IL2057", or "all".
---@param lists string[]
---@return table<integer|"all", boolean>? set
---@return string? problem
function warnings.parse_codes(lists)
  local set = {}
  for _, text in ipairs(lists) do
    local codes = text == "all" and { text } or diagnostics.parse_codes(text)
    if not codes[1] or #codes ~= select(2, text:gsub("[^%s,;]+", "")) then
      return nil, ("'%s' is not a list of codes such as IL2026,IL2057"):format(text)
    end
    for _, code in ipairs(codes) do
      set[code] = true
    end
  end
  return set
end

---@param pass pgolua.Pass
---@param source pgolua.Source
---@return pgolua.Findings
function warnings.of(pass, source)
  local marking, policy = pass.marking, source:warning_policy()
  local findings = { xml = {}, trimming = {}, unresolved = {}, idle_rules = {} }
  for _, missing in ipairs(marking and marking.marker:unresolved() or {}) do
    if source:judge_unresolved(missing) then
      table.insert(findings.unresolved, diagnostics.describe_unresolved(missing))
    end
  end
  local all, is_problem = {}, {}
  for _, list in ipairs { source.problems, pass.problems, marking and diagnostics.of_marking(marking) } do
    for _, warning in ipairs(list) do
      all[#all + 1], is_problem[warning] = warning, list == source.problems or list == pass.problems
    end
  end
  local shown, has_errors = diagnostics.select(all, policy)
  for _, warning in ipairs(shown) do
    table.insert(is_problem[warning] and findings.xml or findings.trimming, warning)
  end
  findings.unresolved_are_errors = policy.fatal.all == true and #findings.unresolved > 0
  findings.has_errors = has_errors or findings.unresolved_are_errors
  return findings
end

---What is not about the code, as plain sentences.
---@param findings pgolua.Findings
---@return string[]
function warnings.notes(findings)
  local notes = {}
  for _, problem in ipairs(findings.xml) do
    local place = problem.line and ("%s:%d"):format(problem.file, problem.line) or problem.file
    notes[#notes + 1] = ("%s: %s (IL%d)"):format(place, problem.message, problem.code)
  end
  for _, description in ipairs(findings.unresolved) do
    notes[#notes + 1] = description .. "; name its folder with --reference"
  end
  return table.move(findings.idle_rules, 1, #findings.idle_rules, #notes + 1, notes)
end

---Prints one warning to stderr, in MSBuild's format.
---@param diagnostic pgolua.Diagnostic
---@param tool string stands for the place, when there is none
function warnings.print(diagnostic, tool)
  require("pgolua.internal.text.messages").print(diagnostics.format(diagnostic, tool))
end

return warnings
