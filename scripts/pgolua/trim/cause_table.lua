-- Every kept assembly, type and method with its chain, its referrers and its retained size, as one list of steps.
local why = require "pgolua.trim.why"

local MOST_REFERRERS = 40

---A step of a chain, and the item that it leads to. Numbers are places in the same list.
---@class pgolua.KeptStep
---@field name string
---@field kind string "assembly", "type", "method", "field", "property", "event" or "forwarder"
---@field file string the path of its assembly in the output
---@field before? integer the step that keeps it
---@field reason string how that does, as in "calls"; for a root, what gave it
---@field retained_bytes? integer
---@field referrers? integer[] the first 40. A step that only says that a type has instances has none
---@field referrer_count? integer

---@class pgolua.Causes
---@field mode string
---@field assumed string[] the open questions that were taken as answered
---@field bytes integer of the trim's output
---@field steps pgolua.KeptStep[]

---@param found pgolua.RetainedSizes
---@param inputs pgolua.Inputs
---@return pgolua.KeptStep[]
return function(found, inputs)
  local marking = assert(found.pass.marking)
  local marker, steps, raw, places, files, retained = marking.marker, {}, {}, {}, {}, {}
  local function place_of(number)
    if number and not places[number] then
      raw[#raw + 1] = number
      places[number] = #raw
    end
    return places[number]
  end
  for index, item in ipairs(found.items) do
    retained[item] = found.sizes[index]
  end
  for _, file in ipairs(inputs.files) do
    local module = file.module
    if module and marker:is_kept(module) then
      files[module] = file.target
      for _, items in ipairs { { module }, module:search "type", module:search "method" } do
        for _, item in ipairs(items) do
          place_of(marker:last_step(item))
        end
      end
    end
  end
  for place, number in ipairs(raw) do -- which grows meanwhile
    local given = marker:step(number)
    local item = given.item
    local step = { name = given.name, file = files[given.module], before = place_of(given.before) }
    step.kind = item and (item.kind == "module" and "assembly" or item.kind) or "forwarder"
    step.reason = given.before and given.reason or why.root_text(marking, given.cause)
    if item and marker:last_step(item) == number then
      local referrers, count = marker:referrers(item, MOST_REFERRERS)
      step.retained_bytes, step.referrers, step.referrer_count = retained[item], {}, count
      for _, referrer in ipairs(referrers) do
        step.referrers[#step.referrers + 1] = place_of(marker:last_step(referrer))
      end
    end
    steps[place] = step
  end
  for _, file in ipairs(inputs.files) do
    local reason = assert(found.pass.corrections).copied[file.module]
    if reason then
      local step = { name = file.module.name, kind = "assembly", file = file.target, reason = reason }
      step.retained_bytes, step.referrers, step.referrer_count = file.size, {}, 0
      steps[#steps + 1] = step
    end
  end
  return steps
end
