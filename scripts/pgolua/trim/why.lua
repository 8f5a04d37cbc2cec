-- --why: the shortest chain from a root to each item that a selector names.
local object = require("pgolua.core").json.object

local why = {}

---@param text string a selector, or an assembly's name
---@param program pgolua.Program
---@return pgolua.Item[]
local function find(text, program)
  local items, problem = require("pgolua.internal.selector").parse(text):find(program)
  return items[1] and items or { program:find_module(text) or error("--why: " .. problem, 0) }
end

---@param item pgolua.Item
---@param pass pgolua.Pass
---@return table
local function explain(item, pass)
  local ships, marking = item.module.ships, (pass.narrow or pass).marking
  local entry = { name = tostring(item), assembly = item.module.name, ships = ships, chain = {} }
  local is_marked = ships and marking ~= nil and marking.marker:is_kept(item)
  entry.kept = is_marked or ships and not pass.marking
  if entry.kept and not is_marked then
    entry.root = pass.kept_because or ("--assume %s is not given"):format(pass.questions[1].name)
    entry.chain[1] = object({ name = entry.name, assembly = entry.assembly }, { "name", "assembly" })
  elseif entry.kept and marking then
    local chain, number = marking.marker:why(item)
    local cause = number > 0 and marking.folding.causes[number] or { name = "the runtime needs it" }
    entry.root = cause.where and ("%s, %s"):format(cause.name, cause.where) or cause.name
    for index, link in ipairs(chain) do
      local step = { reason = index > 1 and link.reason or nil, name = link.name, assembly = link.module.name }
      entry.chain[index] = object(step, { "reason", "name", "assembly" })
    end
  end
  return object(entry, { "name", "assembly", "ships", "kept", "root", "chain" })
end

---@param pass pgolua.Pass one that recorded its reasons
---@param texts string[]
---@return table
function why.report(pass, texts)
  local entries = {}
  for _, text in ipairs(texts) do
    for _, item in ipairs(find(text, pass.folding.program)) do
      entries[#entries + 1] = explain(item, pass)
    end
  end
  return object({ mode = pass.mode, items = entries }, { "mode", "items" })
end

---@param report table
---@return string[]
function why.lines(report)
  local lines = {}
  for index, entry in ipairs(report.items) do
    lines[#lines + 1] = index > 1 and "" or nil
    if not entry.ships then
      lines[#lines + 1] = ("%s is in %s, which is no part of the output"):format(entry.name, entry.assembly)
    elseif not entry.kept then
      lines[#lines + 1] = ("%s is removed in %s mode: nothing that is kept uses it"):format(entry.name, report.mode)
    else
      lines[#lines + 1] = entry.name .. " is kept:"
    end
    for place, step in ipairs(entry.chain) do
      local line = place == 1 and ("%s (%s)"):format(step.name, entry.root)
      lines[#lines + 1] = "  " .. (line or ("%s %s"):format(step.reason or "keeps", step.name))
    end
  end
  return lines
end

return why
