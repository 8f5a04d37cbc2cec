-- PE, metadata, IL, attributes and type names, and then folding, marking and writing.
local attempt = require("fuzz.target").attempt
local dotnet = require "support.dotnet"
local files = require "support.files"
local fixtures = require "support.fixtures"
local samples = require "fuzz.samples"
local uses = require "fuzz.uses"

-- The framework makes a run far slower, so a byte that no reader looks at asks for it.
local WITH_FRAMEWORK = "MZ\1"
local FRAMEWORK = { "System.Runtime", "System.Private.CoreLib", "System.Console", "System.Runtime.InteropServices" }

local function seeds()
  local sweeping = require "support.sweeping"
  local contents = samples.contents {
    require("api.shop").shapes(),
    fixtures.csharp "regions",
    (fixtures.il "operands"),
    (fixtures.il "odd_flow"),
    (fixtures.il "members"),
    (fixtures.il "manifest"),
    (fixtures.il "globals_and_data"),
  }
  for _, name in ipairs {
    "attributes",
    "interop",
    "default_methods",
    "../reflection/dependencies",
    "../reflection/lookups",
  } do
    local assembly = files.read(sweeping.compile(name .. ".cs"))
    table.insert(contents, assembly)
    table.insert(contents, WITH_FRAMEWORK .. assembly:sub(#WITH_FRAMEWORK + 1))
  end
  return contents
end

local function read_item(item)
  uses.fields(item)
  item:attributes()
end

local function read_body(method)
  for instruction in method:instructions() do
    tostring(instruction)
  end
  method:scan()
end

local function read_all(module)
  attempt(read_item, module)
  for _, resource in ipairs(module.resources) do
    attempt(module.read_resource, module, resource.token)
  end
  for _, kind in ipairs { "type", "field", "method", "property", "event" } do
    for _, item in ipairs(module:search(kind)) do
      attempt(read_item, item)
      local _ = kind == "method" and attempt(read_body, item)
    end
  end
  module.program:census { module }
end

local function start(folder)
  return function(input)
    local program <close>, module = samples.open(files.write(folder .. "/app.dll", input))
    for _, name in ipairs(input:sub(1, #WITH_FRAMEWORK) == WITH_FRAMEWORK and FRAMEWORK or {}) do
      program:add(("%s/%s.dll"):format(dotnet.framework, name), name, false)
    end
    attempt(read_all, module)
    attempt(uses.rewrite, module, nil, folder)
    uses.rewrite(module, "entrypoint", folder)
  end
end

return { seeds = seeds, start = start, has_offsets = true }
