-- --why: the shortest chain from a root to each item that a selector names.
local object = require("pgolua.core").json.object

local why = {}

local ENTRY_KEYS = { "name", "assembly", "ships", "kept", "root", "chain" }
local STEP_KEYS = { "reason", "name", "assembly" }
-- Past this many items, the text gives each step only once.
local MOST_IN_FULL = 20

---@param text string a selector, or an assembly's name
---@param program pgolua.Program
---@return pgolua.Item[]
local function find(text, program)
  local items, problem = require("pgolua.internal.selector").parse(text):find(program)
  return items[1] and items or { program:find_module(text) or error("--why: " .. problem, 0) }
end

---What gave a root, in words.
---@param marking pgolua.Marking
---@param number integer of the cause
---@return string
function why.root_text(marking, number)
  local cause = number > 0 and marking.folding.causes[number] or { name = "the runtime needs it" }
  return cause.where and ("%s, %s"):format(cause.name, cause.where) or cause.name
end

---Chains that start alike share the tables of their steps.
---@param marking pgolua.Marking
---@return fun(number: integer): table[], string the chain that ends with a step, and its root
local function chain_finder(marking)
  local marker, known = marking.marker, {}
  return function(last)
    local new, number = {}, last --[[@as integer?]]
    while number and not known[number] do
      local step = marker:step(number)
      local shown = { reason = step.before and step.reason, name = step.name, assembly = step.module.name }
      known[number] = { shown = object(shown, STEP_KEYS), before = step.before, cause = step.cause }
      new[#new + 1], number = known[number], step.before
    end
    for index = #new, 1, -1 do
      local before = known[new[index].before]
      new[index].before, new[index].place = before, before and before.place + 1 or 1
      new[index].root = before and before.root or why.root_text(marking, new[index].cause)
    end
    local chain, step = {}, known[last]
    for place = 1, step.place do
      chain[place] = false
    end
    while step do
      chain[step.place], step = step.shown, step.before
    end
    return chain, known[last].root
  end
end

---@param pass pgolua.Pass one that recorded its reasons
---@param texts string[]
---@return table
function why.report(pass, texts)
  local entries, marking = {}, (pass.narrow or pass).marking
  local chain_to = marking and chain_finder(marking)
  for _, text in ipairs(texts) do
    for _, item in ipairs(find(text, pass.folding.program)) do
      local ships = item.module.ships
      local entry = { name = tostring(item), assembly = item.module.name, ships = ships }
      local is_marked = ships and marking ~= nil and marking.marker:is_kept(item)
      local last = is_marked and assert(marking).marker:last_step(item)
      entry.kept = is_marked or ships and not pass.marking
      if last then
        entry.chain, entry.root = assert(chain_to)(last)
      elseif entry.kept then
        entry.root = is_marked and "the runtime needs it"
          or pass.kept_because
          or ("--assume %s is not given"):format(pass.questions[1].name)
        entry.chain = { object({ name = entry.name, assembly = entry.assembly }, STEP_KEYS) }
      else
        entry.chain = {}
      end
      entries[#entries + 1] = object(entry, ENTRY_KEYS)
    end
  end
  return object({ mode = pass.mode, items = entries }, { "mode", "items" })
end

---@param report table
---@return string[]
function why.lines(report)
  local lines, is_printed, is_short = {}, {}, #report.items > MOST_IN_FULL
  for index, entry in ipairs(report.items) do
    lines[#lines + 1] = index > 1 and "" or nil
    if not entry.ships then
      lines[#lines + 1] = ("%s is in %s, which is no part of the output"):format(entry.name, entry.assembly)
    elseif not entry.kept then
      lines[#lines + 1] = ("%s is removed in %s mode: nothing that is kept uses it"):format(entry.name, report.mode)
    else
      lines[#lines + 1] = entry.name .. " is kept:"
    end
    local chain = entry.chain
    local first = is_short and math.max(#chain - 1, 1) or 1
    while first > 1 and not is_printed[chain[first]] do
      first = first - 1
    end
    for place = first, #chain do
      local step = chain[place]
      local line = place == first and ("%s (%s)"):format(step.name, place == 1 and entry.root or "kept as above")
      lines[#lines + 1] = "  " .. (line or ("%s %s"):format(step.reason or "keeps", step.name))
      is_printed[step] = true
    end
  end
  return lines
end

return why
