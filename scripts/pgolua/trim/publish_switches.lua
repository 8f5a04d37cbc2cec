-- The switches that the .NET 10 SDK sets for PublishTrimmed. Without them the framework itself is not safe to trim.
local publish_switches = {}

local SOURCE = "PublishTrimmed's default"

local FOR_ALL = {
  ["Microsoft.Extensions.DependencyInjection.VerifyOpenGenericServiceTrimmability"] = true,
  ["System.ComponentModel.DefaultValueAttribute.IsSupported"] = false,
  ["System.ComponentModel.Design.IDesignerHost.IsSupported"] = false,
  ["System.ComponentModel.TypeConverter.EnableUnsafeBinaryFormatterInDesigntimeLicenseContextSerialization"] = false,
  ["System.ComponentModel.TypeDescriptor.IsComObjectDescriptorSupported"] = false,
  ["System.Data.DataSet.XmlSerializationIsSupported"] = false,
  ["System.Net.Security.UseManagedNtlm"] = false,
  ["System.Net.SocketsHttpHandler.Http3Support"] = false,
  ["System.Reflection.Metadata.MetadataUpdater.IsSupported"] = false,
  ["System.Resources.ResourceManager.AllowCustomResourceTypes"] = false,
  ["System.Resources.UseSystemResourceKeys"] = false,
  ["System.Runtime.CompilerServices.RuntimeFeature.IsDynamicCodeSupported"] = true,
  ["System.Runtime.InteropServices.BuiltInComInterop.IsSupported"] = false,
  ["System.Runtime.InteropServices.EnableConsumingManagedCodeFromNativeHosting"] = false,
  ["System.Runtime.InteropServices.EnableCppCLIHostActivation"] = false,
  ["System.Runtime.InteropServices.Marshalling.EnableGeneratedComInterfaceComImportInterop"] = false,
  ["System.Runtime.Serialization.EnableUnsafeBinaryFormatterSerialization"] = false,
  ["System.StartupHookProvider.IsSupported"] = false,
  ["System.Text.Encoding.EnableUnsafeUTF7Encoding"] = false,
  ["System.Text.Json.JsonSerializer.IsReflectionEnabledByDefault"] = false,
  ["System.Threading.Thread.EnableAutoreleasePool"] = false,
}

local FOR_WEB = {
  ["Microsoft.AspNetCore.Components.Endpoints.NavigationManager.DisableThrowNavigationException"] = false,
  ["Microsoft.AspNetCore.Mvc.ApiExplorer.IsEnhancedModelMetadataSupported"] = false,
  ["Microsoft.AspNetCore.SignalR.Hub.IsCustomAwaitableSupported"] = false,
}

---Sets those that nothing else has.
---@param switches pgolua.Switches
---@param program pgolua.Program
function publish_switches.suggest(switches, program)
  for _, defaults in ipairs { FOR_ALL, program:has "Microsoft.AspNetCore" and FOR_WEB or nil } do
    for name, value in pairs(defaults) do
      switches:suggest(name, value, SOURCE)
    end
  end
end

return publish_switches
