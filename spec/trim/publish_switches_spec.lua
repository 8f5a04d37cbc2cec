local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"
local fixtures = require "support.fixtures"
local nuget = require "support.nuget"
local programs = require "trim.programs"
local self_contained = require "support.self_contained"

local JSON = "System.Text.Json.JsonSerializer.IsReflectionEnabledByDefault"
local NTLM, HTTP3 = "System.Net.Security.UseManagedNtlm", "System.Net.SocketsHttpHandler.Http3Support"

local function trim(application, ...)
  local output = programs.trim(application, "--mode", "full", ...)
  return programs.switches(output), output
end

describe("PublishTrimmed's switches #unsanitized", function()
  local function empty()
    return csharp.compile { source = "return;", framework = self_contained.framework(8) }
  end

  it("follow the version of the framework", function()
    local old = self_contained.copy(empty(), nil, 8)
    local switches = trim(old, "--target", "linux-x64")
    assert.same({ false }, { switches[JSON], switches[NTLM], switches[HTTP3] })
    assert.is_nil(switches["System.ComponentModel.DefaultValueAttribute.IsSupported"])
  end)

  it("follow the platform", function()
    local application = self_contained.copy(empty())
    for rid, expected in pairs { ["linux-musl-x64"] = { false, false }, ["osx-arm64"] = { false } } do
      programs.write_deps(application, {}, rid)
      local switches = trim(application)
      assert.same(expected, { switches[HTTP3], switches[NTLM] }, rid)
    end
  end)
end)

describe("JSON by reflection, in a self-contained application #unsanitized", function()
  local function build(source, switches)
    source = "using System.Text.Json;" .. source
    return programs.make_self_contained(fixtures.writable(csharp.compile { source = source }), switches)
  end
  local SERIALIZE = "System.Console.Write(JsonSerializer.Serialize(new[] { 1, 2 }));"

  it("stays on when kept code uses it", function()
    local switches, output = trim(build(SERIALIZE))
    assert.same({ true, "[1,2]" }, { switches[JSON], dotnet.run(output) })
  end)

  it("stays on for .NET 8 too, with options of the program's own", function()
    local source =
      "using System.Text.Json; System.Console.Write(JsonSerializer.Serialize(1, new JsonSerializerOptions()));"
    local built = csharp.compile { source = source, framework = self_contained.framework(8) }
    assert.equal("1", dotnet.run((select(2, trim(self_contained.copy(built, nil, 8))))))
  end)

  it("goes off when only dead or guarded code uses it, or the program has contracts and nodes", function()
    local source = [[using System.Text.Json.Serialization.Metadata;
      if (JsonSerializer.IsReflectionEnabledByDefault) JsonSerializer.Serialize(new object());
      var options = new JsonSerializerOptions { TypeInfoResolver = JsonTypeInfoResolver.Combine() };
      var contract = JsonMetadataServices.CreateValueInfo<int>(options, JsonMetadataServices.Int32Converter);
      System.Console.Write(JsonSerializer.Serialize(1, contract) + System.Text.Json.Nodes.JsonNode.Parse("2"));
      class Dead { static string Run() => JsonSerializer.Serialize(new Dead()); }]]
    local switches, output = trim(build(source))
    assert.same({ false, "12" }, { switches[JSON], dotnet.run(output) })
  end)

  it("stays off when the application says so", function()
    assert.is_false(trim(build(SERIALIZE, { [JSON] = false }))[JSON])
  end)

  it("stays on when ASP.NET Core's options would choose it", function()
    local web =
      files.list(files.list(nuget.package "^microsoft%.aspnetcore%.app%.runtime%." .. "/runtimes")[1] .. "/lib")
    local built = csharp.compile {
      source = [[var options = new Microsoft.AspNetCore.Http.Json.JsonOptions().SerializerOptions;
        System.Console.Write(options.GetTypeInfo(typeof(int)).Type);]],
      references = { web[1] .. "/Microsoft.AspNetCore.Http.Extensions.dll" },
    }
    local switches, output = trim(self_contained.copy(built))
    assert.same({ true, "System.Int32" }, { switches[JSON], dotnet.run(output) })
  end)
end)
