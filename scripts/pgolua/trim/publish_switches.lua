-- The switches that the .NET SDK sets for PublishTrimmed. Without them the framework itself is not safe to trim.
local publish_switches = {}

local SOURCE = "PublishTrimmed's default"
local JSON_BY_REFLECTION = "System.Text.Json.JsonSerializer.IsReflectionEnabledByDefault"

-- By the first version of .NET whose Microsoft.NET.ILLink.targets sets them.
local SINCE = {
  [0] = {
    ["Microsoft.Extensions.DependencyInjection.VerifyOpenGenericServiceTrimmability"] = true,
    ["System.ComponentModel.TypeConverter.EnableUnsafeBinaryFormatterInDesigntimeLicenseContextSerialization"] = false,
    ["System.Resources.ResourceManager.AllowCustomResourceTypes"] = false,
    ["System.Runtime.InteropServices.BuiltInComInterop.IsSupported"] = false,
    ["System.Runtime.InteropServices.EnableConsumingManagedCodeFromNativeHosting"] = false,
    ["System.Runtime.InteropServices.EnableCppCLIHostActivation"] = false,
    ["System.Runtime.Serialization.EnableUnsafeBinaryFormatterSerialization"] = false,
    ["System.StartupHookProvider.IsSupported"] = false,
    ["System.Text.Encoding.EnableUnsafeUTF7Encoding"] = false,
    ["System.Threading.Thread.EnableAutoreleasePool"] = false,
  },
  [8] = {
    ["System.Runtime.InteropServices.Marshalling.EnableGeneratedComInterfaceComImportInterop"] = false,
    [JSON_BY_REFLECTION] = false,
  },
  [9] = {
    ["System.ComponentModel.DefaultValueAttribute.IsSupported"] = false,
    ["System.ComponentModel.Design.IDesignerHost.IsSupported"] = false,
    ["System.ComponentModel.TypeDescriptor.IsComObjectDescriptorSupported"] = false,
    ["System.Resources.UseSystemResourceKeys"] = false,
    ["System.Runtime.CompilerServices.RuntimeFeature.IsDynamicCodeSupported"] = true,
  },
  [10] = {
    ["System.Data.DataSet.XmlSerializationIsSupported"] = false,
    ["System.Net.SocketsHttpHandler.Http3Support"] = false,
    ["System.Reflection.Metadata.MetadataUpdater.IsSupported"] = false,
  },
}

local MANAGED_NTLM_SINCE = 9
local MANAGED_NTLM = { ["linux"] = false, ["linux-musl"] = false, ["linux-bionic"] = true }

-- The web SDK sets these for every version.
local FOR_WEB = {
  ["Microsoft.AspNetCore.Components.Endpoints.NavigationManager.DisableThrowNavigationException"] = false,
  ["Microsoft.AspNetCore.Mvc.ApiExplorer.IsEnhancedModelMetadataSupported"] = false,
  ["Microsoft.AspNetCore.SignalR.Hub.IsCustomAwaitableSupported"] = false,
}

-- These read the switch, and choose reflection themselves.
local WEB_JSON_OPTIONS = {
  ["Microsoft.AspNetCore.Http.Extensions"] = "Microsoft.AspNetCore.Http.Json.JsonOptions",
  ["Microsoft.AspNetCore.Mvc.Core"] = "Microsoft.AspNetCore.Mvc.JsonOptions",
}

---A core library with no version, such as that of `pgolua.testing`, counts as the newest.
---@param program pgolua.Program
---@return number
local function major_version(program)
  local core_library = program:find_module "System.Private.CoreLib"
  local major = core_library and tonumber(core_library.version:match "^%d+") or 0
  return major > 0 and major or math.huge
end

---Sets those that nothing else has.
---@param switches pgolua.Switches
---@param inputs pgolua.Inputs
---@param uses_json_reflection? boolean
function publish_switches.suggest(switches, inputs, uses_json_reflection)
  local major, lists = major_version(inputs.program), {}
  if uses_json_reflection then
    switches:suggest(JSON_BY_REFLECTION, true, "kept code serializes by reflection")
  end
  for since, list in pairs(SINCE) do
    if major >= since then
      lists[#lists + 1] = list
    end
  end
  if major >= MANAGED_NTLM_SINCE and inputs.platform then
    lists[#lists + 1] = { ["System.Net.Security.UseManagedNtlm"] = MANAGED_NTLM[inputs.platform.system] }
  end
  if inputs.program:has "Microsoft.AspNetCore" then
    lists[#lists + 1] = FOR_WEB
  end
  for _, list in ipairs(lists) do
    for name, value in pairs(list) do
      switches:suggest(name, value, SOURCE)
    end
  end
end

---If the defaults turned off JSON's reflection, tells whether kept code needs it after all.
---@param switches pgolua.Switches
---@param marking pgolua.Marking that is yet to run
---@param on_use fun()
function publish_switches.watch_json(switches, marking, on_use)
  local switch, program = switches:get(JSON_BY_REFLECTION), marking.folding.program
  local json = switch and switch.source == SOURCE and program:find_module "System.Text.Json"
  if not json then
    return
  end
  -- The library marks each method that needs reflection. Its debugger views call some, which does not count.
  for use in json:attribute_uses("System.Diagnostics.CodeAnalysis", "RequiresUnreferencedCodeAttribute") do
    local method = use.owner --[[@as pgolua.Method?]]
    if method and method.kind == "method" then
      marking.watching:on_use(method, function(event)
        if event.caller.module ~= json then
          on_use()
        end
      end)
    end
  end
  for assembly, name in pairs(WEB_JSON_OPTIONS) do
    local module = program:find_module(assembly)
    for _, type in ipairs(module and module.ships and module:search("type", name) or {}) do
      marking.watching:on_type(type, true, on_use)
    end
  end
end

return publish_switches
