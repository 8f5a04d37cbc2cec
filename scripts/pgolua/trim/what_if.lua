-- --what-if: trims with each feature switch flipped, and ranks them by the bytes of assemblies that it saves.
local Switches = require "pgolua.trim.switches"
local core = require "pgolua.core"
local figures = require "pgolua.internal.text.figures"
local object = core.json.object

local what_if = {}

local KEYS = { "name", "current", "value", "bytes_saved", "new_warnings" }
-- A switch that saves more than this share of the bytes when false is unlikely to save still more when true.
local SMALL_SHARE = 0.005

---@class pgolua.Flip
---@field name string
---@field current? boolean
---@field value boolean
---@field bytes_saved integer
---@field new_warnings integer

---Some flips that are made in one trim, and what they save together.
---@class pgolua.FlipTrial
---@field flips pgolua.Flip[]
---@field bytes_saved? integer
---@field new_warnings? integer

---A pass keeps hardly more than one core busy, so the trials run side by side.
---@param job pgolua.Job
---@param base pgolua.Pass
---@param bytes integer of its assemblies
---@param trials pgolua.FlipTrial[]
local function run_trials(job, base, bytes, trials)
  local function run(number)
    local flipped = {}
    for _, flip in ipairs(trials[number].flips) do
      flipped[flip.name] = flip.value
    end
    local known = base.corrections and base.corrections:copy()
    local pass = job:run(base.mode, { flipped = flipped, keeps_everything = not base.marking }, known)
    local _plan <close> = pass.folding.plan
    return bytes - select(2, job.source:measure(pass)), #pass.findings.trimming - #base.findings.trimming
  end
  core.progress "trying the switches"
  local results = job.source.program:share(#trials, run)
  for number, trial in ipairs(trials) do
    trial.bytes_saved, trial.new_warnings = table.unpack(results[number] or { run(number) })
    for _, flip in ipairs(trial.flips) do
      flip.bytes_saved, flip.new_warnings = trial.bytes_saved, trial.new_warnings
    end
  end
end

---Every switch in the program, with how likely it is that flipping it changes anything.
---@param pass pgolua.Pass
---@return string[] names
---@return table<string, "surely"|"hardly"|"never">
local function switch_names(pass)
  local marker, matters, all = pass.marking and pass.marking.marker, {}, {}
  local found = { never = {}, hardly = {}, surely = {} }
  for module in pass.folding.program:modules() do
    local is_kept = not marker or marker:is_kept(module)
    Switches.add_names(module, is_kept and found.hardly or found.never)
    for _, definition in ipairs(is_kept and Switches.definitions(module) or {}) do
      -- The getter of a switch that is folded goes, however much depended on it.
      local switch = pass.switches:get(definition.name)
      if not marker or marker:is_kept(definition.getter) or (switch and switch.folded) then
        found.surely[definition.name] = true
      end
    end
  end
  for name in pairs(pass.switches.mentioned) do
    found.surely[name] = true
  end
  for _, likelihood in ipairs { "never", "hardly", "surely" } do
    for name in pairs(found[likelihood]) do
      all[#all + 1] = not matters[name] and name or nil
      matters[name] = likelihood
    end
  end
  table.sort(all)
  return all, matters
end

---A trim takes long, so flips that are unlikely to count share a trial. While none costs bytes, none saves
---more alone than all do together.
---@param flips pgolua.Flip[]
---@param is_likely fun(flip: pgolua.Flip): boolean
---@return pgolua.FlipTrial[] trials the shared one first
local function trials_of(flips, is_likely)
  local trials, shared = {}, { flips = {} }
  for _, flip in ipairs(flips) do
    if is_likely(flip) then
      trials[#trials + 1] = { flips = { flip } }
    else
      table.insert(shared.flips, flip)
    end
  end
  return shared.flips[1] and { shared, table.unpack(trials) } or trials
end

---@param flips pgolua.Flip[] one for each switch that may matter
---@param rivals table<pgolua.Flip, pgolua.Flip> its other value, for a switch that is not set
---@param matters table<string, string>
---@param small number a switch that saves less when false has a trial of its own for true
---@param run fun(trials: pgolua.FlipTrial[])
local function try_flips(flips, rivals, matters, small, run)
  local function in_two_rounds(list, is_likely, needs_own_trial)
    local trials, again = trials_of(list, is_likely), {}
    run(trials)
    for _, flip in ipairs(trials[1] and trials[1].flips[2] and trials[1].flips or {}) do
      again[#again + 1] = needs_own_trial(flip) and { flips = { flip } } or nil
    end
    run(again)
  end
  local function changes(flip)
    return flip.bytes_saved ~= 0 or flip.new_warnings ~= 0
  end
  in_two_rounds(flips, function(flip)
    return matters[flip.name] == "surely"
  end, changes)
  local others, first_of = {}, {}
  for _, flip in ipairs(flips) do
    if rivals[flip] then
      others[#others + 1], first_of[rivals[flip]] = rivals[flip], flip
    end
  end
  in_two_rounds(others, function(flip)
    return matters[flip.name] == "surely" and first_of[flip].bytes_saved < small
  end, function(flip)
    return flip.bytes_saved > first_of[flip].bytes_saved
  end)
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
  local names, matters = switch_names(pass)
  local bytes, flips, rivals = select(2, job.source:measure(pass)), {}, {}
  for index, name in ipairs(names) do
    local switch = pass.switches:get(name)
    local function flip_to(value)
      local flip = { name = name, current = switch and switch.value, value = value, bytes_saved = 0, new_warnings = 0 }
      return object(flip, KEYS)
    end
    local is_fixed = switch ~= nil and not switch.is_changeable
    entries[index] = flip_to(is_fixed and not assert(switch).value)
    flips[#flips + 1] = matters[name] ~= "never" and entries[index] or nil
    rivals[entries[index]] = not is_fixed and flip_to(true) or nil
  end
  -- Only the default mode keeps the code for both values of an unset switch. In the others a flip may cost bytes.
  try_flips(flips, rivals, matters, pass.mode == "auto" and bytes * SMALL_SHARE or math.huge, function(trials)
    run_trials(job, pass, bytes, trials)
  end)
  for index, flip in ipairs(entries) do
    entries[index] = rivals[flip] and rivals[flip].bytes_saved > flip.bytes_saved and rivals[flip] or flip
  end
  table.sort(entries, saves_more)
  local report = { mode = pass.mode, assumed = assumed, bytes = bytes, switches = entries }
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
