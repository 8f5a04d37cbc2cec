-- --what-if: trims once for each feature switch, flipped, and ranks them by the bytes of assemblies that it saves.
local Switches = require "pgolua.trim.switches"
local figures = require "pgolua.internal.text.figures"
local object = require("pgolua.core").json.object

local what_if = {}

local KEYS = { "name", "current", "value", "bytes_saved", "new_warnings" }

---@param job pgolua.Job
---@param pass pgolua.Pass
---@return {bytes: integer, warnings: integer}
local function weigh(job, pass)
  return { bytes = select(2, job.source:measure(pass)), warnings = #pass.findings.trimming }
end

---@param job pgolua.Job
---@param base pgolua.Pass
---@param name string
---@param value boolean
local function weigh_flipped(job, base, name, value)
  local pass = job:run(base.mode, { flipped = { name = name, value = value }, keeps_everything = not base.marking })
  local _plan <close> = pass.folding.plan
  return weigh(job, pass)
end

---Every switch in the program, and those of them that the pass met. Flipping any other changes nothing.
---@param pass pgolua.Pass
---@return string[] all
---@return table<string, true> met
local function switch_names(pass)
  local program, met, names, all = pass.folding.program, pass.switches.mentioned, {}, {}
  for module in program:modules() do
    local is_kept = not pass.marking or pass.marking.marker:is_kept(module)
    Switches.add_names(module, is_kept and met or names)
  end
  for name in pairs(met) do
    names[name] = true
  end
  for name in pairs(names) do
    all[#all + 1] = name
  end
  table.sort(all)
  return all, met
end

---@param a table
---@param b table
local function saves_more(a, b)
  return a.bytes_saved > b.bytes_saved or (a.bytes_saved == b.bytes_saved and a.name < b.name)
end

---A switch that is not set is tried both ways, and the better one is given.
---@param job pgolua.Job
---@param pass pgolua.Pass with no switch flipped
---@return table
function what_if.report(job, pass)
  local entries, assumed = {}, {}
  for index, question in ipairs(pass.questions or {}) do
    assumed[index] = question.name
  end
  pass = pass.narrow or pass
  local names, met = switch_names(pass)
  local baseline = weigh(job, pass)
  for index, name in ipairs(names) do
    local switch, best = pass.switches:get(name), nil
    for _, value in ipairs(switch and not switch.is_changeable and { not switch.value } or { false, true }) do
      local flipped = met[name] and weigh_flipped(job, pass, name, value) or baseline
      local entry = { name = name, current = switch and switch.value, value = value }
      entry.bytes_saved, entry.new_warnings = baseline.bytes - flipped.bytes, flipped.warnings - baseline.warnings
      best = best and best.bytes_saved >= entry.bytes_saved and best or entry
    end
    entries[index] = object(best, KEYS)
  end
  table.sort(entries, saves_more)
  local report = { mode = pass.mode, assumed = assumed, bytes = baseline.bytes, switches = entries }
  return object(report, { "mode", "assumed", "bytes", "switches" })
end

---@param report table
---@return string[]
function what_if.lines(report)
  local title = "In %s mode%s the assemblies take %s. Each switch, flipped alone, would save:"
  local given = report.assumed[1] and (", assuming %s,"):format(table.concat(report.assumed, " and ")) or ""
  local lines = { title:format(report.mode, given, figures.counted(report.bytes, "byte")) }
  for _, entry in ipairs(report.switches) do
    local now = entry.current == nil and "unset" or tostring(entry.current)
    local line = ("%12s  %s=%s (now %s)"):format(figures.grouped(entry.bytes_saved), entry.name, entry.value, now)
    local drawn = entry.new_warnings > 0 and ", and draw " .. figures.counted(entry.new_warnings, "warning")
    lines[#lines + 1] = line .. (drawn or "")
  end
  return lines[2] and lines or { "The program has no feature switches." }
end

return what_if
