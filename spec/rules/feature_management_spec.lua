-- rules/feature_management.lua, on a stand-in for the library. It needs no .NET.
local testing = require "pgolua.testing"

local app = testing.module {
  ["System.Threading.Tasks.Task<T>"] = { "T get_Result()" },
  ["interface Microsoft.FeatureManagement.IFeatureManager"] = {
    "abstract System.Threading.Tasks.Task<bool> IsEnabledAsync(string)",
  },
  ["Shop.Search"] = { "static void Old()", "static void New()" },
  ["Shop.Program"] = {
    ["static void Main()"] = [[
        ldnull; ldstr "NewSearch"; callvirt Microsoft.FeatureManagement.IFeatureManager::IsEnabledAsync
        callvirt System.Threading.Tasks.Task<bool>::get_Result()
        brfalse old
        call Shop.Search::New()
        ret
      old:
        call Shop.Search::Old()
        ret
    ]],
  },
}

local function trim_with(json)
  local path = os.tmpname()
  assert(io.open(path, "w")):write(json):close()
  local is_trimmed, result = pcall(testing.trim, app, "rules/feature_management.lua:" .. path)
  os.remove(path)
  return is_trimmed and result or error(result:gsub(path:gsub("%p", "%%%0"), "all.json"), 0)
end

local function listed(flag)
  return ('{"feature_management": {"feature_flags": [{"id": "NewSearch", %s}]}}'):format(flag)
end

describe("rules/feature_management.lua", function()
  for json, gone in pairs {
    ['{"NewSearch": true}'] = "Old",
    ['\u{FEFF}{\r\n  // as shipped\r\n  "featureManagement": {"newsearch": " False ",},\r\n}'] = "New",
    ['{"Logging": {}, "FeatureManagement:NewSearch": false}'] = "New",
    [listed '"enabled": true'] = "Old",
    [listed '"enabled": false, "conditions": {"client_filters": [{"name": "TimeWindow"}]}'] = "New",
  } do
    it("follows " .. json:gsub("%s+", " "), function()
      local trimmed = trim_with(json)
      assert.removes(trimmed, "Shop.Search::" .. gone)
      assert.does_not.calls(trimmed, "Shop.Program::Main", "*::IsEnabledAsync")
    end)
  end

  for json, reason in pairs {
    ['{"Other": true}'] = 'the file has no flag "NewSearch"',
    ['{"FeatureManagement": {"NewSearch": {"EnabledFor": [{"Name": "Percentage"}]}}}'] = "has filters or variants",
    [listed '"enabled": true, "conditions": {"client_filters": [{"name": "TimeWindow"}]}'] = "has filters or variants",
    [listed '"enabled": true, "variants": [{"status_override": "Disabled"}]'] = "has filters or variants",
  } do
    it("leaves the flag of " .. json, function()
      local trimmed = trim_with(json)
      assert.keeps(trimmed, "Shop.Search::*")
      assert.matches(reason, trimmed.summary.calls_left[1].reason)
    end)
  end

  for json, message in pairs {
    ['{"NewSearch": "yes"}'] = 'all.json: the flag "NewSearch" is neither true nor false',
    ['{"NewSearch": true, "newsearch": false}'] = 'all.json: the flag "newsearch" is there twice',
    ['{\n"NewSearch" true}'] = "all.json:2: not valid JSON",
    ["{}"] = "all.json: it has no flags",
  } do
    it("refuses " .. json:gsub("%s+", " "), function()
      assert.matches(message, select(2, pcall(trim_with, json)))
    end)
  end
end)
