-- Each way in which old code could differ from the new IL, and the rule that prevents it.
local carrying = require "carry.carrying"
local expectations = require "support.expectations"
local files = require "support.files"
local tools = require "support.tools"

local function prints(expected, trimmed, trap)
  assert.equal(expected .. "\n", carrying.run(trimmed.assembly, { trap }))
end

describe("Carried code", function()
  local input = carrying.traps { debug = false }
  local compiled, plain = carrying.bodies(input), carrying.trim(input)

  local function loses_code(trimmed, name)
    assert.same({ name, true, false }, { name, compiled[name] == true, trimmed.bodies[name] == true })
  end

  it("is in files that System.Reflection.Metadata accepts", function()
    tools.verify(files.dirname(plain.assembly))
    assert.same({}, plain.native.not_carried)
    assert.equal(0, plain.native.bodies_dropped.not_understood)
  end)

  it("finds each field where it was, behind unused ones of every kind", function()
    assert.is_true(plain.bodies["Layouts::Write"])
    prints("1 two 3 four 5 six", plain, "layouts")
  end)

  it("passes the compiler's own checks of every layout", function()
    local trimmed = carrying.trim(carrying.traps { debug = false, flags = { "--verify-type-and-field-layout" } })
    assert.is_true(trimmed.bodies["Layouts::Write"])
    prints("1 two 3 four 5 six", trimmed, "layouts")
  end)

  it("costs an unused field only its room: it keeps no class", function()
    assert.is_true(expectations.holds_literal(input, "gone: a placeholder"))
    assert.is_false(expectations.holds_literal(plain.assembly, "gone: a placeholder"))
    local module <close> = require("pgolua").open(plain.assembly)
    assert.same({}, module:search("type", "OnlyInUnusedField"))
    assert.equal(1, #module:search("field", "Layouts", "UnusedObject"))
  end)

  it("follows the types, strings, field data, constants and catch clauses that moved", function()
    for _, name in ipairs { "Renumbered::Choose", "Renumbered::Catch", "Renumbered::Show<Wide>" } do
      assert.is_true(plain.bodies[name], name)
    end
    prints("6 6.25 -4 8 0.25 0.125 caught Wide Four String", plain, "renumbered")
  end)

  it("has the whole of a jump table", function()
    assert.is_true(plain.bodies["Renumbered::Jump"])
    prints("12 80 25", plain, "tables")
  end)

  it("goes when a rule replaces its method, or one that it inlined", function()
    local trimmed =
      carrying.trim(input, carrying.rules 'rules.returns("Inlining::Own", 2), rules.returns("Flat::Rate", 3)')
    prints("2 13", trimmed, "inlining")
    loses_code(trimmed, "Inlining::Own")
    loses_code(trimmed, "Inlining::Inliner")
    assert.is_true(trimmed.bodies["Renumbered::Choose"])
  end)

  it("goes when a rule writes a new body for one that it inlined, in fold mode too", function()
    local rules = carrying.rules 'rules.body("Flat::Rate", "ldc.i4.5\\nret")'
    prints("1 15", carrying.trim(input, { rules, "--mode", "fold" }), "inlining")
  end)

  it("goes when it reads a field that a rule gives a value", function()
    local trimmed = carrying.trim(input, carrying.rules 'rules.field("Settings::Level", 7)')
    prints("7", trimmed, "fields")
    loses_code(trimmed, "Fields::Reader")
  end)

  it("goes when it was folded by a field's assumed value, however far away that is read", function()
    local xml = '<linker><assembly fullname="app"><type fullname="Assumed"><field name="isOn" value="false" />'
    local file = files.temp_file("assume.xml", xml .. "</type></assembly></linker>")
    local trimmed = carrying.trim(input, { "--substitutions", file, "--mode", "fold" })
    prints("off", trimmed, "assumed")
    loses_code(trimmed, "Assumed::Choose")
  end)

  it("goes when a callee that only threw now returns", function()
    local trimmed = carrying.trim(input, carrying.rules 'rules.noop("Guard::Fail")')
    prints("2", trimmed, "no return")
    loses_code(trimmed, "NoReturn::Caller")
  end)

  it("goes when it is [NonVersionable], and so has no record of what it inlined", function()
    local trimmed = carrying.trim(input, carrying.rules 'rules.returns("Flat::Rate", 3)')
    prints("23 1 2", trimmed, "unrecorded")
    loses_code(trimmed, "Unrecorded::Reaching")
    assert.is_true(trimmed.bodies["Unrecorded::Leaf"])
  end)

  it("goes when its dead branch names what was removed, or a class that would no longer load", function()
    prints("call interface new 7 circle", plain, "dead")
    for _, name in ipairs { "CallsRemoved", "LosesInterface", "LosesConstructor" } do
      loses_code(plain, "Dead::" .. name)
    end
    assert.is_false(expectations.holds_literal(plain.assembly, "gone: in a removed method"))
  end)

  it("stays when only the program's own constants folded its method", function()
    assert.is_true(plain.bodies["Dead::Harmless"])
  end)

  for rule, reason in pairs {
    ['rules.returns("Unrecorded::Leaf", 0)'] = "Unrecorded::Leaf.*inlined without a record",
    ['rules.returns("Unrecorded::Expanded", 0)'] = "Unrecorded::Expanded.*expands in place",
    ['rules.remove_attribute("System.ThreadStaticAttribute")'] = "Layouts::.*decides a layout",
    ['rules.remove_attribute("System.Runtime.CompilerServices.InlineArrayAttribute")'] = "Four.*decides a layout",
  } do
    it("stays in no assembly after " .. rule, function()
      local trimmed = carrying.trim(input, carrying.rules(rule))
      assert.same({ 0, 2 }, { trimmed.native.bodies_kept, #trimmed.native.not_carried })
      assert.matches(reason, trimmed.native.not_carried[1].reason)
    end)
  end

  it("is carried again by a second trim, unless a rule would need the record of inlining", function()
    local again = carrying.trim(plain.assembly)
    assert.same(plain.bodies, again.bodies)
    prints("6 6.25 -4 8 0.25 0.125 caught Wide Four String", again, "renumbered")
    local ruled = carrying.trim(plain.assembly, carrying.rules 'rules.returns("Flat::Rate", 3)')
    prints("1 13", ruled, "inlining")
    assert.matches("does not say what was inlined", ruled.native.not_carried[1].reason)
  end)

  it("gives a stack trace the lines that it had, in a folded method too", function()
    local trimmed, lines = carrying.trim(carrying.traps()), {}
    local number = 0
    for line in io.lines "spec/fixtures/carry/Traps.cs" do
      number = number + 1
      lines[line:match "// line of (%a+)" or ""] = tostring(number)
    end
    local trace = carrying.run(trimmed.assembly, { "lines" })
    assert.is_true(trimmed.bodies["Lines::Throw"])
    assert.same({ lines.Throw, lines.Folded }, { trace:match "Throw%(.-line (%d+).-Folded%(.-line (%d+)" })
  end)
end)
