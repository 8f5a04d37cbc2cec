local dotnet = require "support.dotnet"
local files = require "support.files"
local pgo = require "pgolua"
local shop = require "api.shop"

local EMBEDDED = "illink.substitutions.XML"

local function name_is(value, condition)
  local method = '<method signature="System.String Name()" body="stub" value="%s" %s/>'
  return ('<type fullname="Shop.Build">%s</type>'):format(method:format(value, condition or ""))
end

local function name_after(flags, application)
  return dotnet.run((shop.trim(flags, application))):match "(%S+)\n"
end

describe("Substitution XML", function()
  it("matches generic methods by ILLink's signatures, and reads values as it does", function()
    local printed = dotnet.run((shop.trim(shop.xml [[
      <type fullname="Shop.Build">
        <method signature="System.Boolean Has`1(T,System.Int32[])" body="stub" value="False" />
        <method signature="Shop.Channel Channel()" body="stub" value="Stable" />
        <method signature="System.UInt64 Serial()" body="stub" value="9223372036854775808" />
        <method signature="System.Single Ratio()" body="stub" value="NaN" />
        <method signature="System.String Name()" body="stub" value="" />
      </type>]])))
    assert.matches("^Stable 0 9223372036854775808 A NaN null\n", printed)
    assert.not_matches("retries", printed)
  end)

  it("yields to Lua rules, beats embedded XML, and that beats attributes", function()
    local telemetry = '<type fullname="Shop.Telemetry">'
      .. '<method signature="System.Boolean get_IsSupported()" body="stub" value="true"/></type>'
    local application =
      shop.application { [EMBEDDED] = "\u{FEFF}<linker>" .. name_is "embedded" .. telemetry .. "</linker>" }
    local file, rule = shop.xml(name_is "file"), shop.rules 'rules.returns("Shop.Build::Name", "rule")'
    assert.equal("embedded", name_after({}, application))
    assert.equal("file", name_after(file, application))
    assert.equal("rule", name_after({ file, rule }, application))
    assert.matches(
      "telemetry",
      dotnet.run((shop.trim({ "--feature", "Shop.Telemetry.IsSupported=false" }, application)))
    )
  end)

  it("applies a condition when its switch has the value, or is unset and has a default", function()
    local xml = shop.xml(
      name_is("off", 'feature="A" featurevalue="false"')
        .. name_is("on", 'feature="A" featurevalue="true" featuredefault="true"')
    )
    assert.equal("on", name_after(xml))
    assert.equal("on", name_after { xml, "--feature", "A=true" })
    assert.equal("off", name_after { xml, "--feature", "A=false" })
  end)

  it("removes a resource, and credits the switch", function()
    local document = '<linker><assembly fullname="shop" feature="A" featurevalue="true">'
      .. '<resource name="help.txt" action="remove"/></assembly></linker>'
    local application = shop.application { [EMBEDDED] = document, ["help.txt"] = "a long text" }
    local output, summary = shop.trim({ "--feature", "A=true" }, application)
    local module <close> = pgo.open(output)
    assert.same({ 1, EMBEDDED }, { #module.resources, module.resources[1].name })
    assert.same({ { assembly = "shop", name = "help.txt", cause = "A=true" } }, summary.resources_removed)
  end)

  it("that is embedded speaks only for its own assembly", function()
    local application = shop.application { [EMBEDDED] = '<linker><assembly fullname="System.Console"/></linker>' }
    assert.matches("cannot change another assembly", select(2, shop.trim({}, application)).warnings[1])
  end)

  it("warns, with file and line, of what does not resolve or fit", function()
    local _, summary = shop.trim(shop.xml [[
      <type fullname="Shop.Bild" />
      <type fullname="Shop.Build"><method signature="string Name()" body="stub" />
        <method name="Name" body="stub" />
        <method signature="System.SByte Bias()" body="stub" value="300" />
        <method signature="System.Boolean TryRead(System.Int32&amp;)" body="stub" />
        <method signature="System.Char Grade()" />
        <property name="Zero" />
      </type>
      <type fullname="Shop.Limits"><field name="MaxRetry" value="1" /></type>
      <resource name="absent" action="remove" />]])
    local expected = {
      ':2: shop has no type "Shop.Bild"; did you mean "Shop.Build"',
      ':3: Shop.Build has no method "string Name()"; did you mean "System.String Name()"',
      ":4: <method> needs a signature",
      ":5: cannot substitute Shop.Build::Bias(): 300 does not fit sbyte",
      ":6: cannot substitute Shop.Build::TryRead(int&): ",
      ':7: cannot substitute Shop.Build::Grade(): body must be "stub" or "remove"',
      ":8: <property> means nothing inside <type>",
      ':10: Shop.Limits has no field "MaxRetry"; did you mean "MaxRetries"',
      ':11: shop has no resource "absent"',
    }
    assert.equal(#expected, #summary.warnings)
    for index, text in ipairs(expected) do
      assert.matches("release.xml" .. text, summary.warnings[index], 1, true)
    end
  end)

  it("is refused when it or a condition is malformed", function()
    assert.matches("release.xml:3: not well%-formed", shop.refusal(shop.xml "<type>"))
    assert.matches("release.xml:2: .*featurevalue", shop.refusal(shop.xml(name_is("x", 'feature="A"'))))
    local bad_default = name_is("x", 'feature="A" featurevalue="true" featuredefault="false"')
    assert.matches("release.xml:2: featuredefault", shop.refusal(shop.xml(bad_default)))
    assert.matches("must be <linker>", shop.refusal { "--substitutions", files.temp_file("other.xml", "<Project/>") })
  end)
end)
