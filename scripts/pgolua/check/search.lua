-- Finds why a trim differs. It adds ever wider remedies until the command behaves, and then takes away all that it can.
local Catalog = require "pgolua.check.catalog"
local comparison = require "pgolua.check.comparison"
local core = require "pgolua.core"
local figures = require "pgolua.internal.text.figures"
local reduce = require "pgolua.check.reduce"
local remedies = require "pgolua.check.remedies"

local counted, joined = figures.counted, reduce.joined

local HINT_LINES, HINT_ROUNDS = 100, 4
-- A broken trim may hang, and many are tried. Each gets this multiple of the input's time, and some seconds more.
local PATIENCE, TRACE_PATIENCE, SPARE_SECONDS = 10, 30, 10
-- Members only explain a repair, so they get little of the time.
local MEMBER_SECONDS = 15
-- When time runs out, an assembly with more types than this that may be needed is kept whole.
local MOST_TYPES = 20

---@class pgolua.Search
---@field is_cut_short? boolean time ran out
---@field private runner pgolua.Runner
---@field private truth pgolua.Behaviour
---@field private catalog pgolua.Catalog
---@field private settings pgolua.CheckSettings
---@field private changed_switches pgolua.Remedy[]
---@field private folded_switches pgolua.Remedy[]
---@field private deadline number
---@field private known table<string, string|true> by the remedies of a trial: its symptom, or true if it passed
---@field private symptom? string of the last trial that failed
local Search = {}
Search.__index = Search

---@generic T
---@param list T[]
---@param test fun(entry: T): any
---@return T[] chosen
---@return T[] others
local function partition(list, test)
  local chosen, others = {}, {}
  for _, entry in ipairs(list) do
    table.insert(test(entry) and chosen or others, entry)
  end
  return chosen, others
end

---@private
---@param key string
---@param lay fun() fills the folder
---@return boolean? passed nil when time has run out
function Search:attempt(key, lay)
  if not self.known[key] then
    if core.seconds() > self.deadline then
      self.is_cut_short = true
      return nil
    end
    lay()
    local behaviour = self.runner:run {
      timeout = math.min(self.runner.timeout, math.ceil(self.truth.seconds * PATIENCE) + SPARE_SECONDS),
    }
    local differences = comparison.differences(self.truth, behaviour)
    self.known[key] = not differences[1] or comparison.symptom(differences)
    self.catalog:read_output(comparison.odd_lines(self.truth, behaviour, HINT_LINES))
  end
  local outcome = self.known[key]
  self.symptom = outcome ~= true and outcome --[[@as string]] or self.symptom
  return outcome == true
end

---@param chosen pgolua.Remedy[]
---@return string
local function key_of(chosen)
  local ids = {}
  for index, remedy in ipairs(chosen) do
    ids[index] = remedy.id
  end
  table.sort(ids)
  return table.concat(ids, " ")
end

---@private
---@param chosen pgolua.Remedy[]
---@return boolean? passed
function Search:try(chosen)
  return self:attempt(key_of(chosen), function()
    self.runner:lay_trim(remedies.apply(self.runner:trim_settings(), chosen))
  end)
end

---@private
---@param suspects pgolua.Remedy[]
---@param test fun(chosen: pgolua.Remedy[]): boolean?
---@return pgolua.Remedy[] needed
function Search:reduce(suspects, test)
  local needed = reduce.run(suspects, test, function(remedy)
    remedy.symptom = self.symptom
    self.settings.progress(("found the %s %s"):format(remedy.kind, remedy.name))
  end)
  return needed
end

---@private
---@param suspects pgolua.Remedy[]
---@param held pgolua.Remedy[] part of every trial
---@return pgolua.Remedy[] needed
function Search:reduce_beside(suspects, held)
  return self:reduce(suspects, function(chosen)
    return self:try(joined(held, chosen))
  end)
end

---The switches are tried on the input, where nothing else can be wrong. That also shows that one's other value is
---what the input runs with, which is not true of all.
---@private
---@return pgolua.Remedy[]
function Search:find_switches()
  local all = self.changed_switches
  local function passes_without(unset)
    local is_unset, set = {}, {}
    for _, remedy in ipairs(unset) do
      is_unset[remedy] = true
    end
    for _, remedy in ipairs(all) do
      set[#set + 1] = not is_unset[remedy] and { name = remedy.name, value = not remedy.value } or nil
    end
    return not set[1] or self:attempt("input " .. key_of(unset), function()
      self.runner:lay_input(set)
    end)
  end
  if all[1] then
    self.settings.progress(("trying %s on the input"):format(#all == 1 and "1 switch" or #all .. " switches"))
  end
  local needed = self:reduce(all, passes_without)
  return self.is_cut_short and {} or needed
end

---The input does not show a switch that the program sets for itself, or that only takes attributes away. These are
---tried one by one, since the other value of most is not what the input runs with.
---@private
---@param held pgolua.Remedy[] with which a trial fails
---@return pgolua.Remedy?
function Search:find_folded_switch(held)
  if self.folded_switches[1] then
    self.settings.progress(("trying each switch that was folded (%d)"):format(#self.folded_switches))
  end
  for _, remedy in ipairs(self.folded_switches) do
    if self:try(joined(held, { remedy })) then
      remedy.symptom = self.known[key_of(held)] --[[@as string?]]
      return remedy
    end
  end
end

---Each step gives more remedies, of which those that an earlier step gave do not count.
---@private
---@return {label: string, gives: fun(): pgolua.Remedy[]}[]
function Search:steps()
  local catalog, steps, given = self.catalog, {}, self.settings.trim
  local function add(label, list, test)
    local function gives()
      return (partition(list, test or tostring))
    end
    steps[#steps + 1] = { label = label, gives = gives }
  end
  for _ = 1, HINT_ROUNDS do
    add("the types that the trace and the output point at", catalog.types, function(remedy)
      return remedy.has_evidence
    end)
  end
  add("the program's own types", catalog.types, function(remedy)
    return catalog.tiers[remedy.module] == "own"
  end)
  add("the types that stay in its libraries", catalog.types, function(remedy)
    return catalog.tiers[remedy.module] == "library" and remedy.stays
  end)
  add("no native code", remedies.native(catalog.result.summary, given))
  add("whole assemblies, outside the framework", catalog.assemblies, function(remedy)
    return catalog.tiers[remedy.module] ~= "framework" or remedy.has_evidence
  end)
  add("every assembly whole", catalog.assemblies)
  add("feature guards", remedies.guards(catalog.result))
  add("leaving out rules and options", remedies.options(given))
  return steps
end

---@private
---@param held pgolua.Remedy[]
---@return pgolua.Remedy[] chosen beside those that are held
---@return boolean? passed whether the command then behaves
function Search:widen(held)
  local chosen, is_chosen = {}, {}
  for _, step in ipairs(self:steps()) do
    local count = #chosen
    for _, remedy in ipairs(step.gives()) do
      chosen[#chosen + 1], is_chosen[remedy] = not is_chosen[remedy] and remedy or nil, true
    end
    if #chosen > count then
      self.settings.progress(("trying %s (%s)"):format(step.label, figures.grouped(#chosen - count)))
      local passed = self:try(joined(held, chosen))
      if passed ~= false then
        return chosen, passed
      end
    end
  end
  return chosen, false
end

---Replaces each needed assembly with its types, if those are enough.
---@private
---@param assemblies pgolua.Remedy[]
---@param types pgolua.Remedy[]
---@param held pgolua.Remedy[]
---@return pgolua.Remedy[] assemblies
---@return pgolua.Remedy[] types
function Search:open_assemblies(assemblies, types, held)
  for _, assembly in ipairs(joined(assemblies)) do
    local function is_inside(remedy)
      return remedy.module == assembly.module
    end
    local others = select(2, partition(assemblies, is_inside))
    local wider = joined(select(2, partition(types, is_inside)), (partition(self.catalog.types, is_inside)))
    if self:try(joined(held, others, wider)) then
      assemblies, types = others, wider
    end
  end
  return assemblies, types
end

---After a search that was cut short, gives a list that a person can read.
---@private
---@param needed pgolua.Remedy[]
---@return pgolua.Remedy[]
function Search:coarsen(needed)
  local counts, is_whole = {}, {}
  local rest = partition(needed, function(remedy)
    if remedy.keeps then
      counts[remedy.module] = (counts[remedy.module] or 0) + 1
      is_whole[remedy.module] = is_whole[remedy.module]
        or remedy.kind == "assembly"
        or counts[remedy.module] > MOST_TYPES
    end
    return remedy.kind ~= "assembly"
  end)
  return joined((partition(rest, function(remedy)
    return not (remedy.keeps and is_whole[remedy.module])
  end)), (partition(self.catalog.assemblies, function(remedy)
    return is_whole[remedy.module]
  end)))
end

---Takes away the widest remedies first, so that a narrow one is preferred to a wide one that does the same.
---@private
---@param enough pgolua.Remedy[]
---@param held pgolua.Remedy[]
---@return pgolua.Remedy[] needed with those that are held
function Search:narrow(enough, held)
  local keeps, changes = partition(enough, function(remedy)
    return remedy.keeps
  end)
  local assemblies, types = partition(keeps, function(remedy)
    return remedy.kind == "assembly"
  end)
  self.settings.progress(("that mends it; bisecting over %s"):format(counted(#enough, "suspect")))
  held = joined(held, self:reduce_beside(changes, joined(held, keeps)))
  if changes[1] and self:try(held) then
    return held
  end
  assemblies = self:reduce_beside(assemblies, joined(held, types))
  assemblies, types = self:open_assemblies(assemblies, types, held)
  local folded = assemblies[1] and self:find_folded_switch(joined(held, types))
  held = joined(held, folded and { folded } or assemblies)
  local needed = joined(held, self:reduce_beside(types, held))
  return self.is_cut_short and self:coarsen(needed) or needed
end

---Gives each needed type the members that matter, as far as time allows.
---@private
---@param needed pgolua.Remedy[]
function Search:find_members(needed)
  local types = partition(needed, function(remedy)
    return remedy.kind == "type" and not self.is_cut_short
  end)
  if types[1] then
    self.settings.progress(("bisecting over the members of %s"):format(counted(#types, "type")))
  end
  self.deadline = math.min(self.deadline, core.seconds() + MEMBER_SECONDS)
  for _, type in ipairs(types) do
    local others = partition(needed, function(remedy)
      return remedy ~= type
    end)
    local function test(chosen)
      return self:try(joined(others, chosen))
    end
    local members = self.catalog:members(type)
    local found, is_done = reduce.run(members, test)
    -- With all of them the type may still lack something, such as an interface.
    if is_done and found[1] and test(found) then
      type.members = {}
      for index, member in ipairs(found) do
        type.members[index] = member.name
      end
      table.sort(type.members)
    end
  end
end

---@param runner pgolua.Runner
---@param settings pgolua.CheckSettings with every default, and a flat list of rules
---@param result pgolua.TrimResult
---@param truth pgolua.Behaviour of the input
---@param first pgolua.Behaviour of that result
---@return pgolua.Search
function Search.new(runner, settings, result, truth, first)
  local self = { runner = runner, settings = settings, truth = truth, deadline = core.seconds() + settings.search_time }
  self.catalog = Catalog.new(result, runner.inputs)
  self.changed_switches, self.folded_switches = remedies.switches(result.summary, runner.inputs.configs)
  self.catalog:read_output(comparison.odd_lines(truth, first, HINT_LINES))
  self.known = { [""] = comparison.symptom(comparison.differences(truth, first)) }
  return setmetatable(self, Search)
end

---@return pgolua.Remedy[] needed
---@return boolean mends whether they are enough
function Search:run()
  local switches = self:find_switches()
  if self:try(switches) then
    return switches, true
  end
  if self.catalog.types[1] and not self.is_cut_short then
    self.settings.progress "tracing the input, to see which removed methods it runs"
    local timeout = math.min(self.truth.seconds * TRACE_PATIENCE + SPARE_SECONDS, self.settings.search_time)
    self.catalog:read_trace(require "pgolua.check.tracing"(self.runner, self.catalog.result.program, timeout))
  end
  local enough, passed = self:widen(switches)
  local folded = passed == false and self:find_folded_switch(joined(switches, enough))
  if folded then
    switches = joined(switches, { folded })
    if self:try(switches) then
      return switches, true
    end
    enough, passed = self:widen(switches)
  end
  if not passed then
    return switches, false
  end
  local needed = self:narrow(enough, switches)
  local was_cut_short = self.is_cut_short
  self:find_members(needed)
  self.is_cut_short = was_cut_short
  return needed, true
end

return Search
