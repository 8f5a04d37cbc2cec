-- Warnings with ILLink's codes: where in the source each lies, which are shown, and their form for MSBuild.
local paths = require "pgolua.internal.files.paths"

local diagnostics = {}

---@class pgolua.Diagnostic
---@field code integer 2026 for IL2026
---@field message string
---@field file? string
---@field line? integer
---@field column? integer
---@field member? string
---@field module? pgolua.Module
---@field is_error? boolean

---@class pgolua.WarningPolicy
---@field hidden table<integer, boolean> by code
---@field fatal table<integer|"all", boolean> by code, or else for all
---@field hides_all? boolean
---@field hides_analysis? boolean
---@field collapses? fun(warning: pgolua.Diagnostic): boolean whether it is to count only towards its assembly's IL2104

-- stylua: ignore
local ANALYSIS_CODES = {
  { 2026, 2026 }, { 2032, 2032 }, { 2041, 2043 }, { 2045, 2046 }, { 2050, 2050 }, { 2055, 2099 }, { 2103, 2103 },
  { 2106, 2107 }, { 2109, 2127 },
}
local COLLAPSED = 2104
-- ILLink leaves the codes from 6001 up to other tools.
local TYPE_UNKNOWN_TO_RULE = 6005

---Whether a code is in ILLink's category "Trim analysis".
---@param code integer
local function is_analysis(code)
  for _, range in ipairs(ANALYSIS_CODES) do
    if code >= range[1] and code <= range[2] then
      return true
    end
  end
  return false
end

---The codes in a list such as "IL2026;CS0618,IL2104". Those of other tools are passed over.
---@param text string
---@return integer[]
function diagnostics.parse_codes(text)
  local codes = {}
  for word in text:gmatch '[^%s,;"]+' do
    codes[#codes + 1] = tonumber(word:match "^IL(%d%d?%d?%d?%d?)$" or "")
  end
  return codes
end

---Adds source positions from the symbols, which are opened once for each module.
---@param warnings table[] each with a `module`, and perhaps an `origin` and an `offset`
function diagnostics.locate(warnings)
  local places_of = {}
  for _, warning in ipairs(warnings) do
    if warning.origin and warning.origin.kind == "method" then
      places_of[warning.module] = places_of[warning.module] or {}
      table.insert(places_of[warning.module], { method = warning.origin, offset = warning.offset, warning = warning })
    end
  end
  for module, places in pairs(places_of) do
    local pdb = paths.with_extension(module.path, ".pdb")
    for index, found in ipairs(module:locate(places, paths.is_file(pdb) and pdb or nil)) do
      local warning = places[index].warning
      warning.file, warning.line, warning.column = found.file, found.line, found.column
    end
  end
end

---The marker's warnings that no rule speaks for, and one wherever a rule could not tell what to keep.
---@param marking pgolua.Marking
---@return pgolua.Diagnostic[]
function diagnostics.of_marking(marking)
  local warnings, seen = {}, {}
  for _, warning in
    ipairs(marking.marker:warnings() --[[@as table[] ]])
  do
    if warning.origin == warning.module then
      warning.file = warning.module.path
    else
      warning.member = warning.origin_name
    end
    if not marking.proofs:covers(warning) then
      warnings[#warnings + 1] = warning
    end
  end
  for _, doubt in ipairs(marking.reaches and {} or marking.proofs.doubts) do
    local origin, key = doubt.origin, ("%p %s %s"):format(doubt.origin, doubt.offset, doubt.cause.where)
    local message = "The rule at %s cannot tell which type is meant here, so members that it needs may be removed."
    if not seen[key] then
      seen[key] = true
      warnings[#warnings + 1] = {
        code = TYPE_UNKNOWN_TO_RULE,
        message = message:format(doubt.cause.where),
        origin = origin,
        offset = doubt.offset,
        module = origin and origin.module,
        member = origin and tostring(origin),
      }
    end
  end
  return warnings
end

---The warnings that a policy shows, each with its severity and its place in the source.
---@param warnings pgolua.Diagnostic[]
---@param policy pgolua.WarningPolicy
---@return pgolua.Diagnostic[] shown
---@return boolean has_errors
function diagnostics.select(warnings, policy)
  local shown, collapsed, has_errors = {}, {}, false
  local function show(warning)
    if not policy.hidden[warning.code] then
      local is_error = policy.fatal[warning.code]
      warning.is_error = is_error or (is_error == nil and policy.fatal.all == true)
      shown[#shown + 1], has_errors = warning, has_errors or warning.is_error
    end
  end
  for _, warning in ipairs(policy.hides_all and {} or warnings) do
    local module, analysis = warning.module, is_analysis(warning.code)
    local is_hidden = policy.hidden[warning.code] or (analysis and policy.hides_analysis)
    if not is_hidden and not (analysis and module and policy.collapses and policy.collapses(warning)) then
      show(warning)
    elseif not is_hidden and module and not collapsed[module] then
      collapsed[module] = true
      local message = "Assembly '%s' has trim warnings; --singlewarn- lists them (TrimmerSingleWarn=false in MSBuild)"
      show { code = COLLAPSED, file = module.path, module = module, message = message:format(module.name) }
    end
  end
  diagnostics.locate(shown)
  return shown, has_errors
end

---One line, as MSBuild and editors read it.
---@param diagnostic pgolua.Diagnostic
---@param tool string stands for the place, when there is none
---@return string
function diagnostics.format(diagnostic, tool)
  local position = diagnostic.line and ("(%d,%d)"):format(diagnostic.line, diagnostic.column) or ""
  return (
    ("%s%s: %s%s IL%d: %s%s")
      :format(
        diagnostic.file or tool,
        position,
        is_analysis(diagnostic.code) and "Trim analysis " or "",
        diagnostic.is_error and "error" or "warning",
        diagnostic.code,
        diagnostic.member and diagnostic.member .. ": " or "",
        diagnostic.message
      )
      :gsub("[\r\n]+", " ")
  )
end

---What a pass could not resolve, in words.
---@param missing pgolua.Unresolved
---@return string
function diagnostics.describe_unresolved(missing)
  local lack = missing.assembly_is_missing and "from %s, which is missing" or "which %s does not have"
  local user = missing.user or missing.module.name
  return ("%s needs %s, %s"):format(user, missing.reference, lack:format(missing.assembly))
end

return diagnostics
