-- Builds the fixtures of these specs, and trims the shop.
local cli = require "support.cli"
local csharp = require "support.csharp"
local files = require "support.files"

local shop = {}

function shop.shapes()
  local sources, flags = { "spec/fixtures/api/Shapes.cs" }, { "-resource:terms.txt" }
  return csharp.compile {
    name = "shapes",
    library = true,
    sources = sources,
    files = { ["terms.txt"] = "as is" },
    flags = flags,
  }
end

---A copy of the application that a spec may change. `resources` are embedded, by name.
function shop.application(resources)
  local flags = {}
  for name in pairs(resources or {}) do
    flags[#flags + 1] = "-resource:" .. name
  end
  table.sort(flags)
  local built =
    csharp.compile { name = "shop", sources = { "spec/fixtures/api/Shop.cs" }, files = resources, flags = flags }
  return files.copy(files.dirname(built), files.temp_folder()) .. "/shop.dll"
end

---The flags for a rule file whose list holds this text, from line 3 on.
function shop.rules(text)
  return {
    "--rules",
    files.temp_file("release.lua", ('local rules = require "pgolua.rules"\nreturn {\n%s\n}'):format(text)),
  }
end

---The flags for substitutions that hold this text inside <assembly>, from line 2 on.
function shop.xml(text)
  local document = ('<linker><assembly fullname="shop, Version=1.0.0.0">\n%s\n</assembly></linker>'):format(text)
  return { "--substitutions", files.temp_file("release.xml", document) }
end

---Folds, unless the flags name another mode, which must succeed. Returns the output's path and the JSON summary.
function shop.trim(flags, application)
  local folder = files.temp_folder()
  local arguments = { "trim", application or shop.application(), "-o", folder, "--mode", "fold", flags or {} }
  return folder .. "/shop.dll", cli.json(arguments)
end

---Trims, which must fail cleanly. Returns the message.
function shop.refusal(flags, application)
  local folder = files.temp_folder() .. "/out"
  local result = cli.run { "trim", application or shop.application(), "-o", folder, "--mode", "fold", flags or {} }
  assert(result.code == 1, ("exited with %d: %s"):format(result.code, result.stderr))
  assert(not files.exists(folder), "a refusal left output behind")
  return result.stderr
end

return shop
