-- Which code --native keeps, and what the summary says of the rest.
local carrying = require "carry.carrying"
local cli = require "support.cli"
local files = require "support.files"
local native = require "pgolua.native"
local pgo = require "pgolua"
local process = require "support.process"
local till = require "native.till"

local RENUMBERED = "6 6.25 -4 8 0.25 0.125 caught Wide Four String\n"

local function text_of(...)
  return process.check(cli.run { "trim", "-o", files.temp_folder(), ... }).stdout
end

describe("trim --native", function()
  local input = carrying.traps()

  for _, mode in ipairs { "auto", "fold", "partial", "full" } do
    it("keeps code by default, in the mode " .. mode, function()
      local trimmed = carrying.trim(input, { "--mode", mode, carrying.rules 'rules.returns("Inlining::Own", 2)' })
      assert.same({ "keep", true }, { trimmed.native.mode, trimmed.bodies["Renumbered::Choose"] })
      assert.equal(RENUMBERED, carrying.run(trimmed.assembly, { "renumbered" }))
    end)
  end

  it("accounts for every body", function()
    local trimmed = carrying.trim(input)
    local library = files.dirname(input) .. "/switches.dll"
    local total = trimmed.native.bodies_kept
    for _, count in pairs(trimmed.native.bodies_dropped) do
      total = total + count
    end
    assert.equal(#carrying.bodies(input) + #carrying.bodies(library), total)
    assert.equal(
      #trimmed.bodies + #carrying.bodies(files.dirname(trimmed.assembly) .. "/switches.dll"),
      trimmed.native.bodies_kept
    )
    local text = text_of(input, "--mode", "full")
    assert.matches(("bytes of ReadyToRun native code kept, in %d bodies"):format(trimmed.native.bodies_kept), text)
    assert.matches("%d+ bodies left to the JIT, since their IL changed", text)
  end)

  it("writes IL only, with no placeholders, given none or the rules of smallest", function()
    for _, arguments in ipairs { { "--native", "none" }, { "--rules", "rules/smallest.lua" } } do
      local trimmed = carrying.trim(input, arguments)
      local module <close> = pgo.open(trimmed.assembly)
      assert.same({ "none", false }, { trimmed.native.mode, module.is_ready_to_run })
      assert.same({}, module:search("field", "Layouts", "UnusedObject"))
    end
    assert.is_true(
      carrying.trim(input, { "--rules", "rules/smallest.lua", "--native", "keep" }).bodies["Layouts::Write"]
    )
  end)

  it("reports no saving below zero, when the IL has grown", function()
    local rules = carrying.rules(('rules.returns("Layouts::Run", %q)'):format(("long "):rep(1000)))
    assert.matches(
      "leaving IL only; nothing saved apart from that",
      text_of(input, "--mode", "fold", "--native", "none", rules)
    )
  end)

  it("writes the same bytes on any number of threads", function()
    local one, several = carrying.trim(input, { "--jobs", "1" }), carrying.trim(input, { "--jobs", "4" })
    assert.is_true(files.read(one.assembly) == files.read(several.assembly))
  end)

  describe("with a profile", function()
    local path = files.temp_folder() .. "/run.mibc"
    local code <close> = native.open(input)
    local profile <close> = pgo.profile.new()
    local startup, later = profile:scenario "startup", profile:scenario "later"
    local names = { "Renumbered::Catch", "Renumbered::Show<Four>", "Layouts::Write", "Renumbered::Choose" }
    for order, name in ipairs(names) do
      local entry = code:add_to_profile(profile, till.body(code, name .. "(").method)
      entry.order, entry.mask = order, order > 2 and startup or later
    end
    profile:save(path)

    local function in_order(trimmed)
      assert.equal(RENUMBERED, carrying.run(trimmed.assembly, { "renumbered" }))
      return table.concat(trimmed.bodies, " ")
    end

    it("keeps only its instantiations, in the order in which they ran", function()
      local trimmed = carrying.trim(input, { "--native", path })
      assert.equal("Renumbered::Catch Renumbered::Show<Four> Layouts::Write Renumbered::Choose", in_order(trimmed))
      assert.is_true(trimmed.native.bodies_dropped.not_in_profile > 20)
      assert.same({}, carrying.bodies(files.dirname(trimmed.assembly) .. "/switches.dll"))
    end)

    it("thins out an assembly that would have been copied", function()
      assert.equal(4, #carrying.trim(input, { "--native", path, "--mode", "partial" }).bodies)
    end)

    it("leaves to the JIT what a policy drops", function()
      local trimmed = carrying.trim(input, { "--native", path, "--policy", "startup" })
      assert.equal("Layouts::Write Renumbered::Choose", in_order(trimmed))
    end)

    it("puts first what a policy calls hot", function()
      local policy = 'return require("pgolua.policy").define(function(entry, scenario)\n'
        .. '  return entry.mask & scenario.startup ~= 0 and "hot" or "cold"\nend)'
      local trimmed = carrying.trim(input, { "--native", path, "--policy", files.temp_file("policy.lua", policy) })
      assert.equal("Layouts::Write Renumbered::Choose Renumbered::Catch Renumbered::Show<Four>", in_order(trimmed))
    end)

    it("warns when it is another program's", function()
      local result = cli.run { "trim", (till.image()), "-o", files.temp_folder(), "--native", path }
      assert.matches("run.mibc: it chooses no method of this program", process.check(result).stderr)
    end)
  end)

  it("refuses a word that is no file, and a policy without a profile", function()
    local result = cli.run { "trim", input, "-o", files.temp_folder(), "--native", "all" }
    assert.same(
      { 1, "pgolua: all: no such profile; --native takes keep, none or a profile's file\n" },
      { result.code, result.stderr }
    )
    result = cli.run { "trim", input, "--policy", "startup" }
    assert.equal(2, result.code)
    assert.matches("it needs --native PROFILE", result.stderr, 1, true)
  end)

  for reason, options in pairs {
    ["version bubble"] = { bubble = true },
    ["composite image"] = { composite = true },
    ["not compiled for linux%-x64"] = { flags = { "--targetos", "osx" } },
  } do
    it("names an image that it cannot carry: " .. reason, function()
      local image = carrying.traps(options)
      local trimmed = carrying.trim(image)
      assert.same({ "app.dll", {} }, { trimmed.native.not_carried[1].path, trimmed.bodies })
      assert.equal(RENUMBERED, carrying.run(trimmed.assembly, { "renumbered" }))
      assert.is_true(trimmed.native.not_carried[1].native_bytes_dropped > 8000)
      local text = text_of(image, "--mode", "full")
      assert.matches("Lost all native code[^\n]*\n  app.dll[^\n]* %([%d,]+ bytes%): [^\n]*" .. reason, text)
    end)
  end

  it("names an image with hot and cold parts", function()
    assert.matches("hot and cold", carrying.trim((till.split())).native.not_carried[1].reason)
  end)

  it("copies such an image when its native code is all that would go", function()
    local image = carrying.traps { flags = { "--targetos", "osx" } }
    local function has_code(trimmed, name)
      return files.read(files.dirname(trimmed.assembly) .. name) == files.read(files.dirname(image) .. name)
    end
    assert.is_true(has_code(carrying.trim(image), "/switches.dll"))
    assert.is_false(has_code(carrying.trim(image, { "--native", "none" }), "/switches.dll"))
    assert.is_true(has_code(carrying.trim(image, { "--mode", "fold" }), "/app.dll"))
  end)
end)
