-- What changed between two profiles.
local json = require("pgolua.core").json
local listing = require "pgolua.profile.listing"
local printable = require("pgolua.report.escape").printable

local difference = {}

local ALL = require("pgolua.profile").ALL

---Bits differ from file to file, so scenarios compare by name.
---@param profile pgolua.Profile
---@return fun(mask: integer): string
local function scenario_namer(profile)
  local scenarios = profile.scenarios
  table.sort(scenarios, function(left, right)
    return left.name < right.name
  end)
  return function(mask)
    local names, unnamed = {}, mask
    for _, scenario in ipairs(mask ~= ALL and scenarios or {}) do
      names[#names + 1] = mask & scenario.mask ~= 0 and scenario.name or nil
      unnamed = unnamed & ~scenario.mask
    end
    names[#names + 1] = (unnamed ~= 0 or #names == 0) and listing.mask_text(unnamed) or nil
    return table.concat(names, ",")
  end
end

---Whether two entries have the same items under a key, in any order.
---@param old pgolua.Entry
---@param new pgolua.Entry
---@param key string
---@return boolean
local function same_items(old, new, key)
  local balance = {}
  for entry, sign in pairs { [old] = -1, [new] = 1 } do
    for _, item in ipairs(entry[key]) do
      item.entry = nil
      local text = json.encode(item)
      balance[text] = (balance[text] or 0) + sign ~= 0 and (balance[text] or 0) + sign or nil
    end
  end
  return next(balance) == nil
end

---@param old pgolua.Entry
---@param new pgolua.Entry
---@param old_scenarios string
---@param new_scenarios string
---@return {field: string, old: any, new: any}[]
local function changes_of(old, new, old_scenarios, new_scenarios)
  local changes = {}
  local function compare(field, before, after)
    changes[#changes + 1] = before ~= after and { field = field, old = before, new = after } or nil
  end
  compare("scenarios", old_scenarios, new_scenarios)
  compare("flags", old.flags, new.flags)
  compare("weight", old.weight, new.weight)
  for _, key in ipairs { "callees", "blocks", "edges", "histograms" } do
    changes[#changes + 1] = not same_items(old, new, key) and { field = key } or nil
  end
  return changes
end

---The order of first runs is not compared, since one new method moves all that follow it.
---@param old pgolua.Profile
---@param new pgolua.Profile
---@return {added: table[], removed: table[], changed: table[], unchanged: integer}
function difference.between(old, new)
  local report = json.object(
    { added = {}, removed = {}, changed = {}, unchanged = 0 },
    { "added", "removed", "changed" }
  )
  local left, old_names, new_names = {}, scenario_namer(old), scenario_namer(new)
  for entry in old:entries() do
    left[entry.key] = entry
  end
  for entry in new:entries() do
    local before = left[entry.key]
    local changes = before and changes_of(before, entry, old_names(before.mask), new_names(entry.mask))
    left[entry.key] = nil
    if not before then
      table.insert(report.added, listing.method(entry))
    elseif #changes > 0 then
      table.insert(
        report.changed,
        json.object({ name = entry.name, assembly = entry.assembly, changes = changes }, { "name" })
      )
    else
      report.unchanged = report.unchanged + 1
    end
  end
  for entry in old:entries() do
    report.removed[#report.removed + 1] = left[entry.key] and listing.method(entry) or nil
  end
  return report
end

---@param change {field: string, old: any, new: any}
---@return string
local function change_text(change)
  local format = change.field == "flags" and "%s 0x%X -> 0x%X" or "%s %s -> %s"
  return change.old and format:format(change.field, change.old, change.new) or change.field
end

---@param report {added: table[], removed: table[], changed: table[], unchanged: integer}
---@return string[]
function difference.lines(report)
  local lines = {}
  for _, method in ipairs(report.removed) do
    lines[#lines + 1] = "- " .. printable(method.name)
  end
  for _, method in ipairs(report.added) do
    lines[#lines + 1] = "+ " .. printable(method.name)
  end
  for _, method in ipairs(report.changed) do
    local texts = {}
    for index, change in ipairs(method.changes) do
      texts[index] = change_text(change)
    end
    lines[#lines + 1] = printable(("~ %s: %s"):format(method.name, table.concat(texts, "; ")))
  end
  local totals = "%d added, %d removed, %d changed, %d unchanged"
  lines[#lines + 1] = totals:format(#report.added, #report.removed, #report.changed, report.unchanged)
  return lines
end

return difference
