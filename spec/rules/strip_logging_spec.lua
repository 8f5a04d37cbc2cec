-- rules/strip_logging.lua, on stand-ins for the loggers. It needs no .NET.
local testing = require "pgolua.testing"

local LEVEL = "Microsoft.Extensions.Logging.LogLevel"
local TYPES = {
  ["enum " .. LEVEL] = {},
  ["interface Microsoft.Extensions.Logging.ILogger"] = { "abstract bool IsEnabled(" .. LEVEL .. ")" },
  ["Microsoft.Extensions.Logging.LoggerExtensions"] = {
    "static void LogDebug(string)",
    "static void LogError(string)",
  },
  ["Serilog.Log"] = { "static void Verbose(string)", "static void Information(string)" },
  ["interface log4net.ILog"] = { "abstract void WarnFormat(string)" },
  ["System.Diagnostics.Debug"] = { "static void WriteLine(string)", "static void Assert(bool)" },
  ["Shop.Cart"] = { "static void Dump()" },
  ["Shop.Program"] = {
    ["static void Main()"] = [[
        ldstr "verbose"; call Serilog.Log::Verbose
        ldstr "debug"; call Microsoft.Extensions.Logging.LoggerExtensions::LogDebug
        ldstr "trace"; call System.Diagnostics.Debug::WriteLine
        ldstr "information"; call Serilog.Log::Information
        ldnull; ldstr "warning"; callvirt log4net.ILog::WarnFormat
        ldstr "error"; call Microsoft.Extensions.Logging.LoggerExtensions::LogError
        ldc.i4 1; call System.Diagnostics.Debug::Assert
        ldnull; ldc.i4 1; callvirt Microsoft.Extensions.Logging.ILogger::IsEnabled
        brfalse done
        call Shop.Cart::Dump()
      done:
        ret
    ]],
  },
}

local app = testing.module(TYPES)

local function texts_after(rules)
  local trimmed, texts = testing.trim(app, rules), {}
  for text in trimmed:il("Shop.Program::Main"):gmatch 'ldstr "(%a+)"' do
    texts[#texts + 1] = text
  end
  assert.keeps(trimmed, "System.Diagnostics.Debug::Assert")
  return table.concat(texts, " "), trimmed
end

describe("rules/strip_logging.lua", function()
  it("keeps information and above, and folds the guards of the rest", function()
    local texts, trimmed = texts_after "rules/strip_logging.lua"
    assert.equal("information warning error", texts)
    assert.removes(trimmed, "Shop.Cart")
  end)

  it("takes the lowest level that stays, in any library's word for it", function()
    assert.equal("warning error", (texts_after "rules/strip_logging.lua: Warn "))
    assert.equal("", (texts_after "rules/strip_logging.lua:none"))
    local texts, trimmed = texts_after "rules/strip_logging.lua:debug"
    assert.equal("debug trace information warning error", texts)
    assert.keeps(trimmed, "Shop.Cart")
  end)

  it("strips a program that is named like a logging library", function()
    local named = testing.module(TYPES, { name = "Serilog.Demo" })
    assert.removes(testing.trim(named, "rules/strip_logging.lua"), "Shop.Cart")
  end)

  it("refuses a word that is no level", function()
    assert.error_matches(function()
      texts_after "rules/strip_logging.lua:loud"
    end, 'strip_logging.lua: "loud" is no level')
  end)
end)
