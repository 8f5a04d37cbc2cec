-- Under `no-framework-names`: the framework's types and assemblies that the program's literals, resources and text
-- files name.
local paths = require "pgolua.internal.files.paths"

local framework_names = {}

local PREFIXES = { "System.", "Microsoft." }
local FACADES = { "System", "mscorlib", "netstandard" }
local BINARY = { dll = true, exe = true, so = true, dylib = true, a = true, pdb = true }
local NAME_LIMIT, FILE_LIMIT = 512, 64 << 20

---@param text string in UTF-8 or UTF-16, or both
---@param names table<string, true> is added to; a nested type is spelt with "/"
local function add_names(text, names)
  for _, prefix in ipairs(PREFIXES) do
    for _, wide in ipairs { false, true } do
      local wanted = wide and prefix:gsub(".", "%0\0") or prefix
      local at = text:find(wanted, 1, true)
      while at do
        local run = text:sub(at, at + NAME_LIMIT)
        run = wide and run:gsub("(.)(.)", function(low, high)
          return high == "\0" and low or " "
        end) or run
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

---@param inputs pgolua.Inputs
---@param origins pgolua.Origins
---@param marking pgolua.Marking
---@param cause pgolua.Cause
function framework_names.keep(inputs, origins, marking, cause)
  local names, all = names_in(inputs, origins), assert(require("pgolua.trim.member_kinds").parse "all")
  for module in inputs.program:modules() do
    if origins:of(module) ~= "program" then
      for _, type in ipairs(module:search "type") do
        if names[type.full_name] then
          marking:keep_members(type, all, {}, cause)
        end
      end
      for _, forwarder in ipairs(names[module.name] and module.forwarders or {}) do
        if names[forwarder.full_name] then
          marking:keep_forwarder(module, forwarder.token, nil, cause)
        end
      end
      if names[module.name] then
        marking:keep(module, nil, nil, cause)
      end
    end
  end
end

return framework_names
