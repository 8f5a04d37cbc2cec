-- A profile beside the code that ships: the bytes that never ran, and the entries that are out of date.
local figures = require "pgolua.internal.text.figures"
local json = require("pgolua.core").json

local coverage = {}

local KEYS = { "methods", "il_bytes", "never_run", "unrun_block_bytes", "scenarios", "stale" }
local SHORT_LIST = 10

---@class pgolua.NeverRun
---@field methods integer
---@field il_bytes integer

---@class pgolua.ScenarioCoverage: pgolua.NeverRun
---@field name string
---@field mask integer

---@class pgolua.Coverage
---@field methods integer with bodies, in the assemblies that ship
---@field il_bytes integer of those
---@field never_run pgolua.NeverRun the methods that ran in no scenario
---@field unrun_block_bytes integer in the other methods, the blocks with a count of 0
---@field scenarios pgolua.ScenarioCoverage[] the methods that did not run in each
---@field stale {name: string, reason: "unresolved"|"changed"}[]

---@param profile pgolua.Profile
---@param program pgolua.Program
---@param resolution pgolua.Resolution
---@return table[]
local function stale_entries(profile, program, resolution)
  local changed, stale = {}, {}
  for _, entry in ipairs(profile:misfits(program)) do
    changed[entry] = "changed"
  end
  for entry in profile:entries() do
    local reason = (entry.unresolved or not resolution.methods[entry]) and "unresolved" or changed[entry]
    stale[#stale + 1] = reason and json.object({ name = entry.name, reason = reason }, { "name" }) or nil
  end
  return stale
end

---@param entries? pgolua.Entry[] those of one method
---@return integer? mask nil when it never ran
local function where_it_ran(entries)
  local mask
  for _, entry in ipairs(entries or {}) do
    mask = entry.executed and (mask or 0) | entry.mask or mask
  end
  return mask
end

---@param total pgolua.NeverRun|pgolua.Coverage
---@param size integer
local function add(total, size)
  total.methods, total.il_bytes = total.methods + 1, total.il_bytes + size
end

---@param result pgolua.Coverage
---@param body pgolua.Body
---@param mask? integer
local function add_body(result, body, mask)
  add(result, body.size)
  for _, scenario in ipairs(result.scenarios) do
    if (mask or 0) & scenario.mask == 0 then
      add(scenario, body.size)
    end
  end
  if not mask then
    return add(result.never_run, body.size)
  end
  for block in body:blocks() do
    result.unrun_block_bytes = result.unrun_block_bytes + (block.count == 0 and block.size or 0)
  end
end

---Attaches the profile to the program, too.
---@param profile pgolua.Profile
---@param program pgolua.Program
---@return pgolua.Coverage
function coverage.of(profile, program)
  local resolution = profile:resolve(program)
  local result = { methods = 0, il_bytes = 0, unrun_block_bytes = 0, scenarios = {} }
  result.never_run, result.stale = { methods = 0, il_bytes = 0 }, stale_entries(profile, program, resolution)
  for index, scenario in ipairs(profile.scenarios) do
    result.scenarios[index] = { name = scenario.name, mask = scenario.mask, methods = 0, il_bytes = 0 }
  end
  profile:attach(program)
  for module in program:modules() do
    for method in module:methods() do
      if method.has_body then
        add_body(result, method.body, where_it_ran(resolution.entries[method]))
      end
    end
  end
  return json.object(result, KEYS)
end

---@param result pgolua.Coverage
---@param write fun(format: string, ...: any) adds a line
---@param is_whole? boolean list every stale entry
function coverage.write(result, write, is_whole)
  local function amount(total)
    return ("%s of IL in %s"):format(figures.counted(total.il_bytes, "byte"), figures.counted(total.methods, "method"))
  end
  if result.methods > 0 then
    write("shipped: %s", amount(result))
    write("never run: %s", amount(result.never_run))
    for _, scenario in ipairs(result.scenarios) do
      write("not run in %s: %s", scenario.name, amount(scenario))
    end
  end
  if result.unrun_block_bytes > 0 then
    write("blocks never run, in methods that did: %s", figures.counted(result.unrun_block_bytes, "byte"))
  end
  local shown = is_whole and #result.stale or math.min(#result.stale, SHORT_LIST)
  for index = 1, shown do
    local entry = result.stale[index]
    write("stale: %s %s", entry.name, entry.reason == "changed" and "was counted in another body" or "is not found")
  end
  if shown < #result.stale then
    write("stale: %s more; see --verbose", figures.grouped(#result.stale - shown))
  end
end

return coverage
