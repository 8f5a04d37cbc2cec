-- Finds the format that --format names: a file in scripts/formats, or a user's own.
local formats = {}

---What a format is told besides the result.
---@class pgolua.FormatContext
---@field subject string the command, with the flag that changes what it reports: "report", "trim --why"
---@field options table<string, any> of the command line
---@field lines fun(): string[] the result as the text format shows it
---@field findings? pgolua.Findings for "trim", its warnings in full
---@field causes? pgolua.Causes for "report" on an application, if the format has `shows_causes`

---@alias pgolua.Renderer fun(result: any, context: pgolua.FormatContext): string

---A renderer for each subject that it applies to, and under `any` one for all others.
---@class pgolua.Format
---@field any? pgolua.Renderer
---@field extension? string that picks it for `report -o`
---@field depth? pgolua.SizeDepth the default of `report --by`
---@field shows_causes? boolean `report` then trims in memory, to say what keeps each item
---@field [string] pgolua.Renderer

---Sorted, with the default first.
---@return string[]
local function stock_names()
  local names = {}
  for module in pairs(package.preload) do
    local name = module:match "^formats%.(.+)"
    names[#names + 1] = name ~= "text" and name or nil
  end
  table.sort(names)
  table.insert(names, 1, "text")
  return names
end

---@param format pgolua.Format
---@param subject string
---@return pgolua.Renderer?
function formats.renderer(format, subject)
  local renderer = format[subject] or format.any
  return type(renderer) == "function" and renderer or nil
end

---The stock formats that apply to any of some subjects.
---@param subjects string[]
---@return string
function formats.list(subjects)
  local names = {}
  for _, name in ipairs(stock_names()) do
    local applies = false
    for _, subject in ipairs(subjects) do
      applies = applies or formats.renderer(require("formats." .. name), subject) ~= nil
    end
    names[#names + 1] = applies and name or nil
  end
  return table.concat(names, ", ") .. " or your own FILE.lua"
end

---@param path string
---@return string?
function formats.for_file(path)
  for _, name in ipairs(stock_names()) do
    if require("formats." .. name).extension == (path:lower():match "%.[^./]*$" or "") then
      return name
    end
  end
  return nil
end

---A file that cannot be used is bad input, and raises.
---@param path string
---@return pgolua.Format
local function load_own(path)
  local format = require("pgolua.internal.files.text_file").load(path)()
  if type(format) ~= "table" and type(format) ~= "function" then
    error(("%s: a format returns a function, or a table of them by command, not %s"):format(path, type(format)), 0)
  end
  return type(format) == "function" and { any = format } or format
end

---@param format pgolua.Format
---@return string
local function subjects_of(format)
  local subjects = {}
  for subject, renderer in pairs(format) do
    subjects[#subjects + 1] = type(renderer) == "function" and ("'%s'"):format(subject) or nil
  end
  table.sort(subjects)
  return subjects[1] and table.concat(subjects, " and ") or "no command"
end

---@param name string
---@param subject string
---@return pgolua.Format?
---@return string? problem which is bad usage
function formats.find(name, subject)
  local format = name:lower():find "%.lua$" and load_own(name)
    or package.preload["formats." .. name] and require("formats." .. name)
  if format and formats.renderer(format, subject) then
    return format
  end
  local problem = format and ("the format '%s' is for %s"):format(name, subjects_of(format))
    or ("there is no format '%s'"):format(name)
  return nil, ("%s; '%s' takes --format %s"):format(problem, subject, formats.list { subject })
end

return formats
