-- The rule file of a repair: its text, and where it may be written.
local Staging = require "pgolua.internal.files.staging"
local core = require "pgolua.core"
local lfs = require "lfs"
local paths = require "pgolua.internal.files.paths"

local rule_file = {}

local SEAL = "-- check --repair replaces this file only while its text has this sum: %016x\n"
local COMMENT_BYTES, MOST_MEMBERS = 200, 6

local KEEP_ASSEMBLY = [[
-- An assembly stays as it is, with its attributes, resources and forwarders.
local keep_assembly = rules.define("keep_assembly", {
  subject = "an assembly's name",
  roots = function(rule, context)
    context:keep(context.program:find_module(rule.subject) or error("no assembly is named " .. rule.subject, 0))
  end,
})]]

---A Lua string of any bytes, on one line, with nothing in it that an editor would hide or change.
---@param text string
---@return string
local function quoted(text)
  local unsafe = core.printable(text) == text and '[\\"]' or '[%c\\"\128-\255]'
  return '"'
    .. text:gsub(unsafe, function(byte)
      return byte:find '[\\"]' and "\\" .. byte or ("\\%03d"):format(byte:byte())
    end)
    .. '"'
end

---@param text string
---@return string
local function comment(text)
  return "-- " .. core.printable(#text > COMMENT_BYTES and text:sub(1, COMMENT_BYTES) .. "..." or text)
end

---The rule that applies a remedy.
---@param remedy pgolua.Remedy
---@return string? source nil if no rule file is to do it
function rule_file.rule(remedy)
  local kind = not remedy.is_users and remedy.kind
  if kind == "switch" then
    local rule = ("rules.feature(%s, %s)"):format(quoted(remedy.name), remedy.value)
    return remedy.is_optional and ("rules.optional(%s)"):format(rule) or rule
  end
  return kind == "type" and "rules.keep " .. quoted(assert(remedy.selector))
    or kind == "assembly" and "keep_assembly " .. quoted(paths.stem(remedy.module.path))
    or kind == "guard" and ("rules.returns(%s, true)"):format(quoted(assert(remedy.selector)))
    or kind == "native" and 'rules.native "none"'
    or nil
end

---@param remedy pgolua.Remedy
---@return string?
local function reflection_note(remedy)
  local names, seen = {}, {}
  for _, member in ipairs(remedy.entered or {}) do
    names[#names + 1], seen[member.name] = not seen[member.name] and member.name or nil, true
  end
  local shown = table.concat(names, ", ", 1, math.min(#names, MOST_MEMBERS))
  return names[1] and ("Reflection runs %s%s."):format(shown, #names > MOST_MEMBERS and " and more" or "")
end

---The text with its last line, which holds its FNV-1a hash.
---@param text string
---@return string
local function sealed(text)
  local hash = 0xcbf29ce484222325
  for index = 1, #text do
    hash = (hash ~ text:byte(index)) * 0x100000001b3
  end
  return text .. SEAL:format(hash)
end

---@param needed pgolua.Remedy[] each of which has a rule
---@param command string as a shell would take it
---@param is_minimal boolean
---@return string
function rule_file.text(needed, command, is_minimal)
  local lines = {
    "-- Written by pgolua check --repair. With these rules, the trimmed program behaves as its input does under",
    comment("  " .. command),
    "-- They cover only what that command exercised. Code that it did not run may need more.",
  }
  lines[#lines + 1] = not is_minimal and "-- The search ran out of time, so some of them may not be needed." or nil
  lines[#lines + 1] = 'local rules = require "pgolua.rules"\n'
  for _, remedy in ipairs(needed) do
    if remedy.kind == "assembly" then
      lines[#lines + 1] = KEEP_ASSEMBLY .. "\n"
      break
    end
  end
  lines[#lines + 1] = "return {"
  for _, remedy in ipairs(needed) do
    local note = reflection_note(remedy) or remedy.symptom and "Without this, " .. remedy.symptom
    lines[#lines + 1] = note and "  " .. comment(note)
    lines[#lines + 1] = ("  %s,"):format(rule_file.rule(remedy))
  end
  return sealed(table.concat(lines, "\n") .. "\n}\n")
end

---Raises unless a repair can be written there. It replaces only an earlier repair that nobody has edited.
---@param path string
---@param inputs string[]
---@return boolean is_present
function rule_file.check_place(path, inputs)
  local status = lfs.attributes(path)
  for _, input in ipairs(status and inputs or {}) do
    local other = lfs.attributes(input)
    if other and paths.identity(other) == paths.identity(status) then
      error(path .. ": the repair would replace this input; give --repair another file, and trim with both", 0)
    end
  end
  local staging <close> = Staging.new(paths.folder(path), {})
  local is_present = staging:check_target(path)
  local text = is_present and lfs.symlinkattributes(path, "mode") == "file" and paths.read(path) or ""
  text = text:gsub("^\u{FEFF}", ""):gsub("\r\n", "\n") -- as Git or an editor may have saved it
  if is_present and sealed(text:sub(1, -#SEAL:format(0) - 1)) ~= text then
    error(path .. ": exists, and is not a repair as check wrote it; move it away, or give --repair another file", 0)
  end
  staging:path_for(paths.name(path))
  return is_present
end

---@param path string
---@param text string
---@param inputs string[]
---@return boolean replaced
function rule_file.save(path, text, inputs)
  local is_present = rule_file.check_place(path, inputs)
  Staging.save(path, text, inputs)
  return is_present
end

return rule_file
