-- The warnings of a pass of `trim`: the options that govern them, and their printing.
local diagnostics = require "pgolua.trim.diagnostics"

local warnings = {}

---Reads the argument of --nowarn or --warnaserror, for argparse.
---@param text string
---@return (integer|"all")[]?, string?
function warnings.parse_option(text)
  local codes = diagnostics.parse_codes(text)
  if text == "all" or (codes[1] and #codes == select(2, text:gsub("[^%s,;]+", ""))) then
    return codes[1] and codes or { "all" }
  end
  return nil, ("'%s' is not a list of codes such as IL2026,IL2057"):format(text)
end

---Gives a bare --warnaserror its value, so that it cannot take an input for one.
---@param arguments string[]
---@return string[]
function warnings.complete(arguments)
  for index, argument in ipairs(arguments) do
    local following = arguments[index + 1] or ""
    if argument == "--warnaserror" and following ~= "all" and not following:find "^IL%d[IL%d,; ]*$" then
      arguments[index] = "--warnaserror=all"
    end
  end
  return arguments
end

---@param lists (integer|"all")[][]
---@return table<integer|"all", boolean>
local function to_set(lists)
  local set = {}
  for _, list in ipairs(lists) do
    for _, code in ipairs(list) do
      set[code] = true
    end
  end
  return set
end

---@class pgolua.Findings
---@field xml pgolua.Diagnostic[]
---@field trimming pgolua.Diagnostic[]
---@field unresolved string[]
---@field unresolved_are_errors boolean
---@field has_errors boolean

---What a pass has to say, less what the options hide.
---@param pass pgolua.Pass
---@param options {nowarn: table[], warnaserror: table[]}
---@return pgolua.Findings
function warnings.of(pass, options)
  local hidden = to_set(options.nowarn)
  local policy = { hidden = hidden, hides_all = hidden.all, fatal = to_set(options.warnaserror) }
  local marker, unresolved = pass.marking and pass.marking.marker, {}
  local xml, xml_fails = diagnostics.select(pass.problems, policy)
  local trimming, trimming_fails = diagnostics.select(marker and diagnostics.of_marker(marker) or {}, policy)
  for index, missing in ipairs(marker and marker:unresolved() or {}) do
    unresolved[index] = diagnostics.describe_unresolved(missing)
  end
  local findings = { xml = xml, trimming = trimming, unresolved = unresolved }
  findings.unresolved_are_errors = policy.fatal.all == true and #unresolved > 0
  findings.has_errors = xml_fails or trimming_fails or findings.unresolved_are_errors
  return findings
end

---Prints to stderr, and then raises if any of it counts as an error.
---@param findings pgolua.Findings
---@param warn fun(message: string)
function warnings.print(findings, warn)
  for _, problem in ipairs(findings.xml) do
    warn(("%s:%d: %s (IL%d)"):format(problem.file, problem.line, problem.message, problem.code))
  end
  for _, description in ipairs(findings.unresolved) do
    warn(description .. "; name its folder with --reference")
  end
  for _, warning in ipairs(findings.trimming) do
    io.stderr:write(require("pgolua.internal.text.colour").severity(diagnostics.format(warning, "pgolua")), "\n")
  end
  if findings.has_errors then
    error("nothing was written, since --warnaserror makes errors of these warnings", 0)
  end
end

return warnings
