-- The part of the summary that is about the default mode: open questions, reaches, and what was kept whole.
local diagnostics = require "pgolua.trim.diagnostics"
local figures = require "pgolua.internal.text.figures"
local member_kinds = require "pgolua.trim.member_kinds"
local object = require("pgolua.core").json.object
local paths = require "pgolua.internal.files.paths"

local reach_report = {}

local SITE_KEYS = { "reach", "members", "name", "assembly", "member", "file", "line", "rule" }
local SITES_SHOWN = 3

local WORDING = {
  ["no-plugins"] = { "the program can load plug-ins", "all the code that it runs is in this folder" },
  ["no-framework-names"] = {
    "the program searches for types, or finds them by name, at run time",
    "each such type is one of its own, or is named in its literals, resources or text files",
  },
}

---@param sites pgolua.ReachSite[]
---@return table[] entries one for each
local function describe(sites)
  local places, entries = {}, {}
  for index, site in ipairs(sites) do
    places[index] = { module = site.module, origin = site.origin, offset = site.offset }
  end
  diagnostics.locate(places)
  for index, site in ipairs(sites) do
    local member = site.user or site.origin
    local entry = { assembly = site.module and site.module.name, file = places[index].file, line = places[index].line }
    entry.member, entry.rule = member and member ~= site.module and tostring(member) or nil, site.where
    entries[index] = object(entry, SITE_KEYS)
  end
  return entries
end

---@param sites pgolua.ReachSite[]
---@return pgolua.ReachSite[]
local function distinct(sites)
  local seen, list = {}, {}
  for _, site in ipairs(sites) do
    local key = ("%p %p %s"):format(site.module, site.origin, site.offset)
    if not seen[key] then
      list[#list + 1], seen[key] = site, true
    end
  end
  return list
end

---@param report table
---@param reaches pgolua.Reaches
---@param lists_all? boolean and not only the sites that first kept something
local function add_reaches(report, reaches, lists_all)
  local sites, widenings = {}, {}
  for _, each in ipairs(reaches.sites) do
    if lists_all or each.is_new then
      sites[#sites + 1], widenings[#widenings + 1] = each.site, each.widening
    end
  end
  report.reaches = describe(sites)
  for index, entry in ipairs(report.reaches) do
    local widening = widenings[index]
    entry.reach, entry.name = widening.reach, widening.name
    entry.members = widening.members and member_kinds.names(widening.members)
  end
end

---@param report table that has `bytes_after`
---@param pass pgolua.Pass
---@param source pgolua.Source
---@param settings pgolua.TrimSettings
function reach_report.add(report, pass, source, settings)
  report.questions, report.reaches, report.kept_whole = {}, {}, {}
  report.kept_everything_because = pass.kept_because
  local saving = pass.narrow and report.bytes_after - source:measure(pass.narrow)
  for index, question in ipairs(pass.questions or {}) do
    local entry = { name = question.name, bytes_saved = saving, sites = describe(distinct(question.sites)) }
    report.questions[index] = object(entry, { "name", "bytes_saved", "sites" })
  end
  local marking = (pass.narrow or pass).marking
  if marking then
    add_reaches(report, assert(marking.reaches), settings.verbose)
  end
  for module in pairs(pass.marking and pass.marking.whole or {}) do
    table.insert(report.kept_whole, module.name)
  end
  table.sort(report.kept_whole)
end

---@param site table
---@return string
local function place_of(site)
  local place = site.line and ("%s:%d"):format(paths.name((site.file:gsub("\\", "/"))), site.line) or site.member
  return site.assembly and (place and ("%s: %s"):format(site.assembly, place) or site.assembly)
    or site.rule
    or "the callers of a library"
end

---@param report table
---@return string[]
function reach_report.question_lines(report)
  local lines, conditions, flags = {}, {}, {}
  if report.kept_everything_because then
    return { "", ("Everything was kept, because %s."):format(report.kept_everything_because) }
  end
  for index, question in ipairs(report.questions or {}) do
    local places, sites = {}, question.sites
    for at = 1, math.min(#sites, SITES_SHOWN) do
      places[at] = place_of(sites[at])
    end
    places[#places + 1] = #sites > SITES_SHOWN and ("and %d more"):format(#sites - SITES_SHOWN) or nil
    local opening = index == 1 and "\nEverything was kept whole, because %s:" or "And because %s:"
    lines[#lines + 1] = opening:format(WORDING[question.name][1]) .. "\n  " .. table.concat(places, "\n  ")
    conditions[index], flags[index] = WORDING[question.name][2], "--assume " .. question.name
  end
  if flags[1] then
    local saving = figures.counted(report.questions[1].bytes_saved, "byte")
    lines[#lines + 1] = ("If %s,\n%s saves %s more."):format(
      table.concat(conditions, ",\nand "),
      table.concat(flags, " "),
      saving
    )
  end
  return lines
end

local REACH_WORDS = {
  stack = "the types on the stack",
  entry_points = "entry points",
  assemblies = "every assembly outside the framework",
  names = "types by name",
  plugins = "plug-ins",
}

---@param entry table
---@return string
function reach_report.reach_line(entry)
  local what = REACH_WORDS[entry.reach]
    or entry.name and "members named " .. entry.name
    or table.concat(entry.members, ", ")
  return ("%s (%s)"):format(what, place_of(entry))
end

return reach_report
