local cli = require "support.cli"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"
local programs = require "trim.programs"

local ANALYSIS = "System.Diagnostics.CodeAnalysis."

local function flags(assembly, text)
  local document = ('<assembly fullname="%s">%s</assembly>'):format(assembly, text)
  return { "--mode", "full", programs.xml("--link-attributes", document) }
end

local function removal(arguments)
  local text =
    '<type fullname="Garden.LabelAttribute"><attribute internal="RemoveAttributeInstances">%s</attribute></type>'
  return text:format(arguments)
end

describe("Link attributes", function()
  local function trim(assembly, text)
    return programs.trim(programs.build "Garden", flags(assembly, text))
  end

  it("remove every use of an attribute, named by its assembly or in all", function()
    for _, assembly in ipairs { "garden", "*" } do
      programs.expect(trim(assembly, removal ""), { "Garden.Bed" }, { "Garden.LabelAttribute" })
    end
  end)

  it("remove only the uses whose arguments start with those given", function()
    assert.same({ "border" }, programs.labels(trim("garden", removal "<argument>bed</argument>")))
    local boxed = [[<argument>border</argument>
      <argument type="System.Object"><argument type="System.Int32">%d</argument></argument>]]
    assert.same({ "bed" }, programs.labels(trim("*", removal(boxed:format(2)))))
    assert.same({ "bed", "border" }, programs.labels(trim("*", removal(boxed:format(3)))))
  end)

  it("leave the uses of an attribute whose type a descriptor file keeps", function()
    local descriptor = '<assembly fullname="garden"><type fullname="Garden.LabelAttribute" /></assembly>'
    local given = { flags("*", removal ""), programs.xml("--descriptor", descriptor) }
    assert.same({ "bed", "border" }, programs.labels((programs.trim(programs.build "Garden", given))))
  end)

  it("take effect from an assembly's own resource, which then goes", function()
    local resources = { ["ILLink.LinkAttributes.xml"] = ("<linker>%s</linker>"):format(removal "") }
    local output = programs.trim(programs.build("Garden", { resources = resources }), "--mode", "full")
    assert.same({}, programs.labels(output))
    assert.same({}, programs.resources(output))
  end)

  it("make the analysis see an attribute on a method", function()
    local text = [[<type fullname="Garden.Spade"><method signature="System.Void Lift ( )">
      <attribute fullname="%sRequiresUnreferencedCodeAttribute"><argument>Too heavy</argument></attribute>
      </method></type>]]
    local _, _, stderr = trim("garden", text:format(ANALYSIS))
    assert.matches("warning IL2026: Garden%.Bed%.Dig%(%): [^\n]*Too heavy", stderr)
  end)

  it("annotate a parameter, so that what is passed to it keeps its members", function()
    local source = [[
      System.Console.WriteLine(Lister.Count(typeof(Crate)));
      static class Lister { public static int Count(System.Type type) => type.GetFields().Length; }
      class Crate { public int Apples, Pears; }]]
    local text = [[<type fullname="Lister"><method name="Count"><parameter name="type">
      <attribute fullname="%sDynamicallyAccessedMembersAttribute" assembly="System.Runtime">
      <argument type="%sDynamicallyAccessedMemberTypes">PublicFields</argument></attribute>
      </parameter></method></type>]]
    local output, _, stderr =
      programs.trim(csharp.compile { source = source }, flags("app", text:format(ANALYSIS, ANALYSIS)))
    assert.equal("", stderr)
    assert.equal("2\n", dotnet.run(output))
  end)

  it("warn, with ILLink's codes, of attributes that cannot be made", function()
    local _, _, stderr = trim(
      "garden",
      [[<type fullname="Garden.Bed"><attribute /><attribute fullname="Nothing" /><attribute internal="Other" />
      <attribute fullname="A" assembly="nowhere" /><attribute fullname="Garden.LabelAttribute" />
      <method name="Dig"><attribute internal="RemoveAttributeInstances" /><return /><return /></method></type>]]
    )
    local codes = {}
    for code in stderr:gmatch "%(IL(%d+)%)" do
      codes[#codes + 1] = tonumber(code)
    end
    assert.same({ 2029, 2031, 2049, 2030, 2022, 2048, 2023 }, codes)
  end)

  it("are refused, with the line, for an argument that is not of its type", function()
    local given = flags("garden", removal '\n<argument type="System.Int32">many</argument>')
    local result = cli.run { "trim", programs.build "Garden", "-o", files.temp_folder(), given }
    assert.equal(1, result.code)
    assert.matches('given%.xml:3: "many" is not a value of System.Int32', result.stderr)
  end)
end)
