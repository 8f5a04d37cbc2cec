-- The whole loop on the real tools: record, merge, apply a policy, compile, run.
local cli = require "support.cli"
local dotnet = require "support.dotnet"
local files = require "support.files"
local manual = require "support.manual"
local nuget = require "support.nuget"
local pgo = require "pgolua"
local process = require "support.process"
local store = require "support.store"

describe("From recordings to an image, as the manual does it #unsanitized", function()
  local folder, full

  ---Gives the image, in a copy of the application's folder, and the names in its map by their addresses.
  local function compile(flags, from)
    local into = files.copy(folder .. "/" .. (from or "app"), files.temp_folder())
    local crossgen2 = { nuget.executable("%.crossgen2%.", "crossgen2"), "-r", dotnet.framework .. "/*.dll", "-O" }
    process.output(
      { crossgen2, (from or "app") .. "/store.dll", "--map", flags, "-o", into .. "/store.dll" },
      { cwd = folder }
    )
    local image = { path = into .. "/store.dll", names = {}, places = {} }
    for name in files.read(files.list(into, "%.map$")[1]):gmatch "| store_Store_(%S+)  %(MethodWithGCInfo%)" do
      image.names[#image.names + 1] = name
      image.places[name] = #image.names
    end
    return image
  end

  ---Whether a profile lists each method of the application that is not generic, by crossgen2's name for it.
  local function listed(path)
    local module <close>, profile, names =
      pgo.open(folder .. "/app/store.dll"), pgo.profile.open(folder .. "/" .. path), {}
    for method in module:methods() do
      local type, name = tostring(method):match "Store%.(%w+)::([%w_.]+)%("
      if type then
        names[type .. "__" .. name:gsub("%.", "_")] = profile:find(method) ~= nil
      end
    end
    return names
  end

  setup(function()
    folder = files.temp_folder()
    files.copy(files.dirname(store.application()), folder .. "/app")
    assert.is_true(manual.run("docs/policies.md", folder) >= 8)
    full = compile {}
  end)

  it("holds every chosen method that a full compile holds and no dropped one, is smaller, and runs", function()
    local image, chosen, dropped = compile { "--mibc", "hot.mibc", "--partial" }, 0, 0
    for name, is_chosen in pairs(listed "hot.mibc") do
      assert.equal(is_chosen and full.places[name] ~= nil, image.places[name] ~= nil, name)
      if full.places[name] then
        chosen, dropped = chosen + (is_chosen and 1 or 0), dropped + (is_chosen and 0 or 1)
      end
    end
    assert.is_true(chosen >= 10 and dropped >= 5, chosen .. " chosen, " .. dropped .. " dropped")
    assert.is_true(listed("store.mibc").Admin__Audit and not image.places.Admin__Audit)
    assert.truthy(image.places["Shapes__Pick<Int32>"] and image.places["Shapes__Pick<System___Canon>"])
    assert.is_true(#files.read(image.path) < #files.read(full.path))
    assert.equal(dotnet.run(folder .. "/app/store.dll"), dotnet.run(image.path))
    assert.matches("plugin Tag", dotnet.run(image.path, store.ADMIN))
  end)

  it("is made by the manual's own command", function()
    local crossgen2 = nuget.executable("%.crossgen2%.", "crossgen2")
    local env = { PATH = files.dirname(crossgen2) .. ":" .. os.getenv "PATH", FRAMEWORK = dotnet.framework }
    local command = files.read("docs/policies.md"):match "\n(cp [^\n]+\ncrossgen2 [^\n]+)"
    process.output({ "sh", "-c", command }, { cwd = folder, env = env })
    local module <close> = pgo.open(folder .. "/ready/store.dll")
    assert.truthy(require("pgolua.core").readytorun(module):embedded_profile():find "Store.Cart::Total(int)")
    assert.equal(dotnet.run(folder .. "/app/store.dll"), dotnet.run(folder .. "/ready/store.dll"))
  end)

  it("has hot methods before cold ones, whichever those are", function()
    for scenario, order in pairs {
      startup = { "Cart__Total", "Admin__Audit" },
      admin = { "Admin__Audit", "Cart__Total" },
    } do
      local text = 'return require("pgolua.policy").define(function(entry, scenario)\n'
        .. 'return entry.mask & scenario.%s ~= 0 and "hot" or "cold" end)'
      files.write(folder .. "/order.lua", text:format(scenario))
      cli.json({ "profile", "convert", "store.mibc", "--policy", "order.lua", "-o", "order.mibc" }, { cwd = folder })
      local layout = scenario == "admin" and "hotcold" or "hotwarmcold"
      local places = compile({ "--mibc", "order.mibc", "--method-layout", layout }).places
      assert.is_true(places[order[1]] < places[order[2]] and places.App__Main < places[order[2]], scenario)
    end
  end)

  it("carries the counts into the image, also after trimming", function()
    for _, case in ipairs {
      { "app", "hot.mibc", "1 0 1 1000 0 1000 750 250 1000 1001 1" },
      { "trimmed", "trimmed.mibc", "1 1000 750 250 1000 1001 1" },
    } do
      local module <close> = pgo.open(compile({ "--mibc", case[2], "--embed-pgo-data" }, case[1]).path)
      require("pgolua.core").readytorun(module):embedded_profile():attach(module.program)
      assert.equal(case[3], store.counts(module, "Store.Cart::Total"))
    end
  end)

  it("shows the bytes that never ran as the manual prints them", function()
    local show = { "profile", "show", "store.mibc", "--assembly", "app/store.dll", "--summary" }
    local shown = cli.run(show, { cwd = folder }).stdout
    assert.matches(files.read("docs/policies.md"):match "```text\n(.-)```", shown, 1, true)
  end)

  it("passes the manual's spec of a policy under plain Busted, and a copy of a stock one's", function()
    local env = {
      LUA_PATH = ("%s/scripts/?.lua;%s/scripts/?/init.lua;;"):format(files.root, files.root),
      LUA_CPATH = files.root .. "/build/?.so;;",
    }
    files.copy("spec/rules/budget_spec.lua", folder .. "/budget_spec.lua")
    local command = files.read("docs/policies.md"):match "\n(busted [^\n]+)" .. " budget_spec.lua"
    local result = process.run({ "sh", "-c", command }, { cwd = folder, env = env })
    assert.matches("6 successes / 0 failures / 0 errors", result.stdout, 1, true)
  end)
end)
