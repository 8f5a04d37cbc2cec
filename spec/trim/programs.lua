-- Builds the programs that these specs trim, and looks inside what comes out.
local cli = require "support.cli"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"
local fixtures = require "support.fixtures"
local json = require "dkjson"
local process = require "support.process"

local programs = {}

programs.TRIMMABLE = '[assembly: System.Reflection.AssemblyMetadata("IsTrimmable", "True")]'

---A writable copy of a compiled fixture. The options are those of `csharp.compile`, and `resources` to embed, by name.
function programs.build(fixture, options)
  options = setmetatable({}, { __index = options })
  options.name, options.files, options.flags = options.name or fixture:lower(), options.resources, {}
  options.sources = { ("spec/fixtures/trim/%s.cs"):format(fixture) }
  for name in pairs(options.resources or {}) do
    table.insert(options.flags, "-resource:" .. name)
  end
  table.sort(options.flags)
  return fixtures.writable(csharp.compile(options))
end

---An application of one statement, beside the library that it may use.
function programs.with_tools(statement, library_options)
  local tools = programs.build("Tools", setmetatable({ library = true }, { __index = library_options }))
  local application = fixtures.writable(csharp.compile { source = statement, references = { tools } })
  files.copy(tools:gsub("dll$", "pdb"), files.dirname(application) .. "/tools.pdb")
  return application
end

---Lays the framework beside an application, as a self-contained publish does.
function programs.make_self_contained(application, switches)
  local folder, assets = files.dirname(application), { runtime = { [files.basename(application)] = {} }, native = {} }
  for _, path in ipairs(files.list(dotnet.framework)) do
    local kind = path:find "%.dll$" and "runtime" or path:find "%.so$" and "native"
    if kind then
      assert(require("lfs").link(path, folder .. "/" .. files.basename(path), true))
      assets[kind][files.basename(path)] = {}
    end
  end
  for _, list in pairs(assets) do
    for name in pairs(list) do
      list[name] = { fileVersion = "1.0.0.0" }
    end
  end
  local properties = { ["Garden.IsPublished"] = true }
  for name, value in pairs(switches or {}) do
    properties[name] = value
  end
  programs.write_deps(application, assets, "linux-x64")
  local included = { { name = "Microsoft.NETCore.App", version = files.basename(dotnet.framework) } }
  local config = { runtimeOptions = { includedFrameworks = included, configProperties = properties } }
  files.write(application:gsub("dll$", "runtimeconfig.json"), json.encode(config))
  return application
end

---Gives an application a deps.json that lists these assets, for one platform if `rid` names one.
function programs.write_deps(application, assets, rid)
  local target = ".NETCoreApp,Version=v10.0" .. (rid and "/" .. rid or "")
  files.write(
    application:gsub("dll$", "deps.json"),
    json.encode {
      runtimeTarget = { name = target },
      targets = { [target] = { ["app/1.0.0"] = assets } },
      libraries = { ["app/1.0.0"] = { type = "project", serviceable = false, sha512 = "" } },
    }
  )
end

---Runs `trim`, which must succeed. Returns the input's counterpart, the JSON summary and what went to stderr.
function programs.trim(input, ...)
  local folder = files.temp_folder()
  local result = process.check(cli.run { "trim", input, "-o", folder, "--format", "json", ... })
  return folder .. "/" .. files.basename(input), json.decode(result.stdout), result.stderr
end

---The flags for an XML file of this text inside <linker>, from line 2 on.
function programs.xml(option, text)
  return { option, files.temp_file("given.xml", ("<linker>\n%s\n</linker>"):format(text)) }
end

---The flags for a rule file whose list holds this text, from line 3 on.
function programs.rules(text)
  local source = ('local rules = require "pgolua.rules"\nreturn {\n%s\n}'):format(text)
  return { "--rules", files.temp_file("release.lua", source) }
end

---The switches in an application's runtimeconfig.
function programs.switches(application)
  return json.decode(files.read(application:gsub("dll$", "runtimeconfig.json"))).runtimeOptions.configProperties
end

---Of some types and members, named as selectors, those that an assembly has.
function programs.present(assembly, selectors)
  local module <close> = require("pgolua").open(assembly)
  local found = {}
  for _, selector in ipairs(selectors) do
    local kinds = selector:find "::" and { "methods", "fields", "properties", "events" } or { "types" }
    local has = false
    for _, kind in ipairs(kinds) do
      has = has or module[kind](module, selector)() ~= nil
    end
    found[#found + 1] = has and selector or nil
  end
  return found
end

---Asserts that an assembly has the first list of types and members, and nothing of the second.
function programs.expect(assembly, kept, removed)
  local same = require("luassert").same
  same(kept, programs.present(assembly, kept))
  same({}, programs.present(assembly, removed or {}))
end

---The names of an assembly's resources.
function programs.resources(assembly)
  local module <close> = require("pgolua").open(assembly)
  local names = {}
  for index, resource in ipairs(module.resources) do
    names[index] = resource.name
  end
  return names
end

---The first argument of each attribute on the garden's bed.
function programs.labels(assembly)
  local module <close> = require("pgolua").open(assembly)
  local labels = {}
  for attribute in module:types "Garden.Bed"():attributes "Garden.LabelAttribute" do
    labels[#labels + 1] = attribute.arguments[1]
  end
  return labels
end

---Whether an assembly holds a string literal.
function programs.has_literal(assembly, text)
  return files.read(assembly):find(text:gsub(".", "%0\0"), 1, true) ~= nil
end

return programs
