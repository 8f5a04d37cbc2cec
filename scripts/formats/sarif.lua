-- The warnings of `trim` as SARIF 2.1.0, which code scanning services and editors read.

local SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
local UNRESOLVED = "unresolved-reference"

---@param path string
local function percent_encoded(path)
  return (path:gsub("[^%w/._~-]", function(byte)
    return ("%%%02X"):format(byte:byte())
  end))
end

---Code scanning wants paths from the checkout's root, so one under the current folder is made relative.
---@param path string
local function uri_of(path)
  local here = require("lfs").currentdir() or ""
  local is_of_windows = here:find "^%a:" or path:find "^%a:[\\/]"
  if is_of_windows then
    here, path = here:gsub("\\", "/"):lower(), path:gsub("\\", "/")
  end
  here = here:gsub("/$", "") .. "/"
  if (is_of_windows and path:lower() or path):sub(1, #here) == here then
    return percent_encoded(path:sub(#here + 1))
  elseif path:find "^%a:/" then
    return "file:///" .. path:sub(1, 2) .. percent_encoded(path:sub(3))
  end
  return (path:find "^/" and "file://" or "") .. percent_encoded(path)
end

---In a message, brackets make links and braces placeholders (SARIF 3.11.5 and 3.11.6).
---@param text string
local function message(text)
  text = require("pgolua.report.escape").printable(text):gsub("[{}]", "%0%0")
  return { text = text:find "%]%(" and (text:gsub("[%[%]\\]", "\\%0")) or text }
end

---Without symbols, the place is the assembly.
---@param warning pgolua.Diagnostic
local function location_of(warning)
  local object = require("pgolua").json.object
  local path = warning.file or warning.module and warning.module.path
  local line, column = warning.line or 0, warning.column or 0
  local region = line > 0 and object({ startLine = line, startColumn = column > 0 and column or nil }, { "startLine" })
  local member = warning.member and require("pgolua.report.escape").printable(warning.member)
  return object {
    physicalLocation = path and { artifactLocation = { uri = uri_of(path) }, region = region or nil },
    logicalLocations = member and { { fullyQualifiedName = member } },
  }
end

---@param context pgolua.FormatContext
---@return string
local function render(_, context)
  local pgo = require "pgolua"
  local object = pgo.json.object
  local findings, results, rules, places = assert(context.findings), {}, {}, {}
  local function add(id, is_error, text, location)
    if not places[id] then
      places[id] = #rules
      rules[#rules + 1] = { id = id }
    end
    local result = { ruleId = id, ruleIndex = places[id], level = is_error and "error" or "warning" }
    result.message, result.locations = message(text), { location }
    results[#results + 1] = object(result, { "ruleId", "ruleIndex", "level", "message" })
  end
  for _, warnings in ipairs { findings.xml, findings.trimming } do
    for _, warning in ipairs(warnings) do
      local text = (warning.member and warning.member .. ": " or "") .. warning.message
      add("IL" .. warning.code, warning.is_error, text, location_of(warning))
    end
  end
  for _, description in ipairs(findings.unresolved) do
    local place = { code = 0, message = description, file = context.options.input[1] }
    add(UNRESOLVED, findings.unresolved_are_errors, description, location_of(place))
  end
  local driver = object({ name = "pgolua", version = pgo.version, rules = rules }, { "name", "version" })
  local run = object({ tool = { driver = driver }, columnKind = "utf16CodeUnits", results = results }, { "tool" })
  return pgo.json.encode(object({ ["$schema"] = SCHEMA, version = "2.1.0", runs = { run } }, { "$schema", "version" }))
end

---@type pgolua.Format
return { trim = render }
