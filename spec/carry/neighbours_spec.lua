-- What native code needs of a library that ships as IL, and what a placeholder must not disturb.
local Image = require "support.pe_image"
local carrying = require "carry.carrying"
local crossgen = require "support.crossgen"
local csharp = require "support.csharp"
local files = require "support.files"
local pgo = require "pgolua"
local platforms = require "carry.platforms"

local library = csharp.compile { name = "neighbour", library = true, sources = { "spec/fixtures/carry/Neighbour.cs" } }

---Only the application keeps the code that crossgen2 gave it.
local function beside_il(source, options)
  local il = csharp.compile { source = source, references = { library }, debug = false }
  local folder = files.copy(files.dirname(crossgen.compile(il, options)), files.temp_folder())
  files.write(folder .. "/neighbour.dll", files.read(library))
  return folder .. "/app.dll"
end

local function library_of(application)
  return files.dirname(application) .. "/neighbour.dll"
end

local function count_shells(assembly)
  local module <close> = pgo.open(assembly)
  local count = 0
  for _, type in ipairs(module:search "type") do
    count = count + (type.name:match "^<>[0-9A-F]+$" and 1 or 0)
  end
  return count
end

local function relabel_as_net_8(assembly)
  local image = Image.read(assembly)
  image:set("I2I2", image:follow(image:cli "native_header") + 4, 9, 2)
  os.remove(assembly) -- it may be a link into the cache
  return image:write(assembly)
end

describe("An image in a version bubble that shows no sign of it", function()
  local source = "class Program { static void Main() => System.Console.WriteLine(Counter.Make().Count); }"
  local input = beside_il(source, { bubble = true })

  it("finds a library's field where it was, when it is carried", function()
    local trimmed = carrying.trim(input)
    assert.is_true(trimmed.bodies["Program::Main"])
    assert.equal("42\n", carrying.run(trimmed.assembly))
  end)

  it("has the library keep its removed types only if it is for .NET 8", function()
    assert.equal(0, count_shells(library_of(carrying.trim(input).assembly)))
    local older = relabel_as_net_8(beside_il(source, { bubble = true }))
    assert.equal(8, count_shells(library_of(carrying.trim(older).assembly)))
  end)

  it("costs a later runtime that ships with it no removed types #unsanitized", function()
    local app = relabel_as_net_8(platforms.application("spec/fixtures/carry/Workout.cs", "linux-x64", 10))
    assert.equal(0, count_shells(files.dirname(carrying.trim(app).assembly) .. "/System.Private.CoreLib.dll"))
  end)

  local keep_late = 'rules.on_call("Counter::Make", function(site, context) context:keep(site.caller.module) end)'
  for how, arguments in pairs {
    ["in partial mode"] = { "--mode", "partial" },
    ["though no code is carried"] = { "--mode", "partial", "--native", "none" },
    ["by a rule, after the library's types were marked"] = { carrying.rules(keep_late), "--native", "none" },
  } do
    it("finds it when it is copied " .. how, function()
      local trimmed = carrying.trim(input, arguments)
      assert.is_true(files.read(input) == files.read(trimmed.assembly))
      assert.is_true(files.size(library_of(trimmed.assembly)) < files.size(library))
      assert.equal("42\n", carrying.run(trimmed.assembly))
    end)
  end
end)

describe("Carried code beside a library of IL", function()
  local input = beside_il(files.read "spec/fixtures/carry/Neighbourly.cs")
  local compiled, trimmed = carrying.bodies(input), carrying.trim(input)

  for _, name in ipairs {
    "Method",
    "ForeignMethod",
    "ForeignType",
    "ForeignConstructor",
    "ForeignInterface",
    "ArrayElement",
  } do
    it("goes when its dead branch would break a constraint: " .. name, function()
      assert.equal("ok\n", carrying.run(trimmed.assembly, { name }))
      assert.same({ true }, { compiled["Dead::" .. name], trimmed.bodies["Dead::" .. name] })
    end)
  end

  it("stays when no constraint asks for the constructor that went", function()
    assert.equal("ok\n", carrying.run(trimmed.assembly, { "Unconstrained" }))
    assert.is_true(trimmed.bodies["Dead::Unconstrained"])
  end)

  it("shows no placeholder to reflection that was proved", function()
    assert.equal("own,shared own,shared True\n", carrying.run(input, { "reflected" }))
    assert.equal("own,shared own,shared True\n", carrying.run(trimmed.assembly, { "reflected" }))
  end)

  it("lets no placeholder capture the references to a field of the same name", function()
    local folder = files.copy(files.dirname(input), files.temp_folder())
    for _, path in ipairs(files.list(folder, "%.dll$")) do
      files.write(path, (files.read(path):gsub("NameB%z", "NameA\0")))
    end
    assert.equal("hello\n", carrying.run(folder .. "/app.dll", { "namesakes" }))
    assert.equal("hello\n", carrying.run(carrying.trim(folder .. "/app.dll").assembly, { "namesakes" }))
  end)
end)
