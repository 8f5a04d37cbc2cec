-- --why: the shortest chain from a root to each item that a selector names.
local object = require("pgolua.core").json.object

local why = {}

-- There may be hundreds of thousands of each, so they share the metatable that orders their keys.
local ENTRY = getmetatable(object({}, { "name", "assembly", "ships", "kept", "root", "chain" }))
local STEP = getmetatable(object({}, { "reason", "name", "assembly" }))
-- Past this many items, the text gives each step only once.
local MOST_IN_FULL = 20

---@param text string a selector, or an assembly's name
---@param program pgolua.Program
---@return pgolua.Item[]
local function find(text, program)
  local items, problem = require("pgolua.internal.selector").parse(text):find(program)
  if items[1] then
    return items
  end
  -- Several files may ship under one name, one for each platform.
  for module in program:modules() do
    if module.name:lower() == text:lower() then
      items[#items + 1] = module
    end
  end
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
  local marker, shown, befores, lengths, roots, root_texts = marking.marker, {}, {}, {}, {}, {}
  return function(last)
    local first_known = last --[[@as integer?]]
    local added = 0
    while first_known and not shown[first_known] do
      local step = marker:step(first_known)
      root_texts[step.cause] = root_texts[step.cause] or why.root_text(marking, step.cause)
      shown[first_known] =
        setmetatable({ reason = step.before and step.reason, name = step.name, assembly = step.module.name }, STEP)
      befores[first_known], roots[first_known] = step.before, root_texts[step.cause]
      first_known, added = step.before, added + 1
    end
    local length, number = added + (lengths[first_known] or 0), last
    local chain = {}
    for place = 1, length do -- so that it is filled as an array
      chain[place] = false
    end
    for place = length, 1, -1 do
      chain[place], lengths[number], number = shown[number], place, befores[number]
    end
    return chain, roots[last]
  end
end

---@param item pgolua.Item
---@param pass pgolua.Pass
---@param chain_to? fun(number: integer): table[], string
---@return table
local function explain(item, pass, chain_to)
  local module, marked = item.module, pass.narrow or pass
  local marking, corrections = marked.marking, marked.corrections
  local ships, chain, root = module.ships, nil, nil
  local is_marked = ships and marking ~= nil and marking.marker:is_kept(item)
  local last, kept = is_marked and assert(marking).marker:last_step(item), is_marked or ships and not pass.marking
  if last then
    chain, root = assert(chain_to)(last)
  end
  local name = chain and item ~= module and chain[#chain].name or tostring(item)
  local copied_because = corrections and corrections.copied[item]
  if (kept or copied_because) and not last then
    kept = true
    root = copied_because
      or is_marked and "the runtime needs it"
      or pass.kept_because
      or ("--assume %s is not given"):format(pass.questions[1].name)
    chain = { setmetatable({ name = name, assembly = module.name }, STEP) }
  end
  local entry = { name = name, assembly = module.name, ships = ships, kept = kept, root = root, chain = chain or {} }
  return setmetatable(entry, ENTRY)
end

---@param pass pgolua.Pass one that recorded its reasons
---@param texts string[]
---@return table
function why.report(pass, texts)
  local entries, marking = {}, (pass.narrow or pass).marking
  local chain_to = marking and chain_finder(marking)
  for _, text in ipairs(texts) do
    for _, item in ipairs(find(text, pass.folding.program)) do
      entries[#entries + 1] = explain(item, pass, chain_to)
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
