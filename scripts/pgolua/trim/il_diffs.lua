-- The IL of the methods that the user's rules changed, as it is in the input and as it would be written.
local Scratch = require "pgolua.internal.files.scratch"
local core = require "pgolua.core"
local diff = require "pgolua.internal.text.diff"
local listing = require "pgolua.report.listing"
local paths = require "pgolua.internal.files.paths"
local rule_effects = require "pgolua.trim.rule_effects"

local KEYS = { "method", "assembly", "causes", "removed", "before", "after", "diff" }
local CONTEXT = 3

---The framework's own XML and switches change thousands of methods that the user did not ask about.
---@param cause pgolua.Cause
---@param job pgolua.Job
---@param pass pgolua.Pass
---@return boolean
local function is_users(cause, job, pass)
  for _, path in ipairs(cause.kind == "xml" and job.settings.substitutions or {}) do
    if (cause.where or ""):sub(1, #path + 1) == path .. ":" then
      return true
    end
  end
  return cause.kind == "target" or cause.where == "--feature" or rule_effects.rule_of(cause, pass.rules) ~= nil
end

---@param job pgolua.Job
---@param pass pgolua.Pass
---@return {method: pgolua.Method, causes: string[], is_removed?: boolean}[]
local function changed_methods(job, pass)
  local changed, by_method = {}, {}
  local function add(method, cause, is_removed)
    if not by_method[method] then
      by_method[method] = { method = method, causes = {}, is_removed = is_removed }
      changed[#changed + 1] = by_method[method]
    end
    table.insert(by_method[method].causes, rule_effects.label(cause))
  end
  for _, change in ipairs(pass.folding:changes()) do
    local cause = pass.folding.causes[change.cause]
    if is_users(cause, job, pass) then
      add(change.method, cause, false)
    end
  end
  for _, rule in ipairs(pass.marking and job.rules or {}) do
    for _, method in ipairs(pass.rules:edited_by(rule)) do
      if not pass.marking.marker:is_kept(method) then
        add(method, pass.rules:cause_of(rule), true)
      end
    end
  end
  return changed
end

---Opens a program's files again, some from other paths. The program itself holds the edits of rules already.
---@param program pgolua.Program
---@param moved table<pgolua.Module, string>
---@return pgolua.Program
---@return table<pgolua.Module, integer> numbers of its files
local function reopen(program, moved)
  local copy, numbers = core.program(program.jobs), {}
  for _, list in ipairs { program.modules, program.references } do
    for module in list(program) do
      numbers[module] = copy:add(moved[module] or module.path, module.name, module.ships)
    end
  end
  return copy, numbers
end

---A printed name depends on which overloads stay, and this does not.
---@param method pgolua.Method
---@return string
local function signature_of(method)
  local parts = { method.type.name, #method.generic_parameters }
  for _, parameter in ipairs(method.parameters) do
    parts[#parts + 1] = parameter.type.name
  end
  return table.concat(parts, " ")
end

---@param method pgolua.Method
---@param module pgolua.Module a rewritten one
---@return pgolua.Method?
local function counterpart(method, module)
  local signature = signature_of(method)
  for _, other in ipairs(module:search("method", method.declaring_type.full_name, method.name)) do
    if signature_of(other) == signature then
      return other
    end
  end
end

---@param method pgolua.Method
---@return string[] lines as `inspect --il` prints them, without the name and the indents
local function il_of(method)
  local listed, lines = listing.lines { methods = listing.describe({ method }, { il = true }) }, {}
  for place = 2, #listed do
    lines[place - 1] = listed[place]:match "^%s*(.*)"
  end
  return lines
end

---Offsets, and with them the size of a branch, change all through a method that loses one instruction.
---@param line string
---@return string
local function without_offsets(line)
  line = line:gsub("^IL_%x+: ", "")
  return line:find "^ldstr" and line or (line:gsub("IL_%x+", ""):gsub("^(%S+)%.s ", "%1 "))
end

---@param job pgolua.Job
---@param pass pgolua.Pass
---@return table[]
return function(job, pass)
  local changed, outputs, written = changed_methods(job, pass), {}, {}
  if not changed[1] then
    return {}
  end
  local scratch <close> = Scratch.new()
  for _, each in ipairs(changed) do
    local module = each.method.module
    if not (written[module] or each.is_removed) then
      written[module] = paths.join(scratch.path, #outputs .. ".dll")
      outputs[#outputs + 1] = { module = module, target = written[module], drop_symbols = true }
    end
  end
  pass.folding.plan:write(outputs)

  local input <close>, numbers = reopen(job.source.program, {})
  local output <close> = reopen(job.source.program, written)
  local entries = {}
  for _, each in ipairs(changed) do
    local method, number = each.method, numbers[each.method.module]
    local after = each.is_removed and method or counterpart(method, assert(output:open(number)))
    if after then
      local entry = { method = tostring(method), assembly = method.module.name, causes = each.causes }
      local before = assert(input:open(number)):resolve(method.token) --[[@as pgolua.Method]]
      entry.removed, entry.before, entry.after = each.is_removed, il_of(before), il_of(after)
      entry.diff = diff.lines(entry.before, entry.after, without_offsets, CONTEXT)
      entries[#entries + 1] = core.json.object(entry, KEYS)
    end
  end
  return entries
end
