-- The types and attributes that mean something special to marking. engine/mark/mark.h explains each role.
local COMPILER, INTEROP = "System.Runtime.CompilerServices.", "System.Runtime.InteropServices."

-- stylua: ignore
---@type table<pgolua.Role, string[]>
return {
  essential = {
    "System.ThreadStaticAttribute", "System.ContextStaticAttribute",
    INTEROP .. "GuidAttribute", INTEROP .. "InterfaceTypeAttribute", INTEROP .. "UnmanagedCallersOnlyAttribute",
    COMPILER .. "FixedBufferAttribute", COMPILER .. "IsByRefLikeAttribute", COMPILER .. "InternalsVisibleToAttribute",
    COMPILER .. "InlineArrayAttribute", COMPILER .. "UnsafeAccessorAttribute",
    COMPILER .. "UnsafeAccessorTypeAttribute", COMPILER .. "IgnoresAccessChecksToAttribute",
    COMPILER .. "DisableRuntimeMarshallingAttribute",
  },
  security = {
    "System.Security.SecurityCriticalAttribute", "System.Security.SecuritySafeCriticalAttribute",
    "System.Security.SecurityTransparentAttribute", "System.Security.SecurityRulesAttribute",
    "System.Security.UnverifiableCodeAttribute", "System.Security.SuppressUnmanagedCodeSecurityAttribute",
    "System.Security.AllowPartiallyTrustedCallersAttribute",
  },
  dependency = {
    "System.Diagnostics.CodeAnalysis.DynamicDependencyAttribute", COMPILER .. "PreserveDependencyAttribute",
  },
  type_map = {
    INTEROP .. "TypeMapAttribute`1", INTEROP .. "TypeMapAssociationAttribute`1",
    INTEROP .. "TypeMapAssemblyTargetAttribute`1",
  },
  state_machine = {
    COMPILER .. "AsyncStateMachineAttribute", COMPILER .. "IteratorStateMachineAttribute",
    COMPILER .. "AsyncIteratorStateMachineAttribute",
  },
  serialization_callback = {
    "System.Runtime.Serialization.OnSerializingAttribute", "System.Runtime.Serialization.OnSerializedAttribute",
    "System.Runtime.Serialization.OnDeserializingAttribute", "System.Runtime.Serialization.OnDeserializedAttribute",
  },
  display_string = { "System.Diagnostics.DebuggerDisplayAttribute" },
  type_proxy = { "System.Diagnostics.DebuggerTypeProxyAttribute" },
  names_method = { "System.Xml.Serialization.XmlSchemaProviderAttribute" },
  names_data_member = { "System.Web.Services.Protocols.SoapHeaderAttribute" },
  names_type = { COMPILER .. "UnsafeAccessorTypeAttribute" },
  made_by_runtime = {
    "System.Delegate", "System.MulticastDelegate", "System.ValueType", "System.Enum", "System.Array",
    "System.RuntimeType",
  },
  event_source = { "System.Diagnostics.Tracing.EventSource" },
  event_names = { "Keywords", "Tasks", "Opcodes" },
}
