-- Under `no-framework-names`: the framework's types and assemblies that the program's literals, resources and text
-- files name. A rule can keep in the same way what one text names.
local paths = require "pgolua.internal.files.paths"

local framework_names = {}

local PREFIXES = { "System.", "Microsoft." }
local FACADES = { "System", "mscorlib", "netstandard" }
local BINARY = { dll = true, exe = true, so = true, dylib = true, a = true, pdb = true }
local NAME_LIMIT, FILE_LIMIT, SPACE = 512, 64 << 20, 32

---@param text string in UTF-16
---@return string
local function leading_ascii(text)
  local at = 1
  while text:byte(at + 1) == 0 and text:byte(at) > SPACE do
    at = at + 2
  end
  return (text:sub(1, at - 1):gsub("\0", ""))
end

---@param text string in UTF-8 or UTF-16, or both
---@param names table<string, true> is added to; a nested type is spelt with "/"
local function add_names(text, names)
  for _, prefix in ipairs(PREFIXES) do
    for _, wide in ipairs { false, true } do
      local wanted = wide and prefix:gsub(".", "%0\0") or prefix
      local at = text:find(wanted, 1, true)
      while at do
        local run = text:sub(at, at + NAME_LIMIT)
        run = wide and leading_ascii(run) or run
        names[run:match("^[%w_.`+]*[%w_]"):gsub("%+", "/")] = true
        at = text:find(wanted, at + #wanted, true)
      end
    end
  end
end

---A deps.json and XML documentation name much that the program never looks up.
---@param file pgolua.File
---@return string?
local function text_of(file)
  if
    file.module
    or BINARY[file.target:match "%.(%a+)$"]
    or file.size > FILE_LIMIT
    or file.target:find "%.deps%.json$"
  then
    return nil
  end
  local text = paths.read(file.source)
  return not text:sub(1, 1000):find "<doc>%s*<assembly>" and text or nil
end

---@param inputs pgolua.Inputs
---@param origins pgolua.Origins
---@return table<string, true>
local function names_in(inputs, origins)
  local names = {}
  for _, name in ipairs(FACADES) do
    names[name] = true
  end
  for _, file in ipairs(inputs.files) do
    local module = file.module
    if module and origins:of(module) == "program" then
      add_names(module:read_literals(), names)
      for _, resource in ipairs(module.resources) do
        add_names(module:read_resource(resource.token) or "", names)
      end
    else
      add_names(text_of(file) or "", names)
    end
  end
  return names
end

---@param module pgolua.Module
---@param names table<string, true>
---@param is_named boolean the assembly itself is
---@param marking pgolua.Marking
---@param cause pgolua.Cause
local function keep_in(module, names, is_named, marking, cause)
  local all = assert(require("pgolua.trim.member_kinds").parse "all")
  for _, type in ipairs(module:search "type") do
    if names[type.full_name] then
      marking:keep_members(type, all, {}, cause)
    end
  end
  for _, forwarder in ipairs(is_named and module.forwarders or {}) do
    if names[forwarder.full_name] then
      marking:keep_forwarder(module, forwarder.token, nil, cause)
    end
  end
  if is_named then
    marking:keep(module, nil, nil, cause)
  end
end

---@param inputs pgolua.Inputs
---@param origins pgolua.Origins
---@param marking pgolua.Marking
---@param cause pgolua.Cause
function framework_names.keep(inputs, origins, marking, cause)
  local names = names_in(inputs, origins)
  for module in inputs.program:modules() do
    if origins:of(module) ~= "program" then
      keep_in(module, names, names[module.name] == true, marking, cause)
    end
  end
end

---@param inputs pgolua.Inputs
---@return table<string, string> by path
function framework_names.text_files(inputs)
  local texts = {}
  for _, file in ipairs(inputs.files) do
    local text = text_of(file)
    if text and not text:sub(1, 1000):find "\0\0\0" then
      texts[file.target] = text:gsub("\0", "")
    end
  end
  return texts
end

---@param text string
---@param marking pgolua.Marking
---@param cause pgolua.Cause
function framework_names.keep_named(text, marking, cause)
  local names, assemblies = {}, {}
  for word in text:gmatch "[%w_.`+\128-\255]+" do
    names[word:gsub("%+", "/")] = true
  end
  for word in text:lower():gmatch "[%w_.\128-\255-]+" do
    assemblies[word] = true
  end
  for module in marking.folding.program:modules() do
    local is_named = assemblies[module.name:lower()] == true
    -- Few texts name a type of the System assemblies, which have most of the types.
    if is_named or text:find "System%." or text:find "Microsoft%." or not module.name:find "^System%." then
      keep_in(module, names, is_named, marking, cause)
    end
  end
end

return framework_names
