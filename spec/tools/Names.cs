// Names for metadata rows that do not depend on tokens. Naming a row decodes its signature in full, and
// throws BadImageFormatException at a token that is out of range.
sealed class Names(MetadataReader metadata) : ISignatureTypeProvider<string, object>
{
    const int DepthLimit = 256;
    readonly Dictionary<EntityHandle, string> known = [];
    int depth;

    public string Of(EntityHandle handle)
    {
        if (handle.IsNil)
            return "nil";
        if (known.TryGetValue(handle, out string name))
            return name;
        MetadataTokens.TryGetTableIndex(handle.Kind, out var table);
        if (MetadataTokens.GetRowNumber(handle) > metadata.GetTableRowCount(table) || depth == DepthLimit)
            throw new BadImageFormatException(
                $"token 0x{MetadataTokens.GetToken(handle):x8} is out of range or cyclic");
        depth++;
        try { return known[handle] = Compose(handle); }
        finally { depth--; }
    }

    string Compose(EntityHandle handle) => handle.Kind switch
    {
        HandleKind.TypeDefinition => Of(metadata.GetTypeDefinition((TypeDefinitionHandle)handle)),
        HandleKind.TypeReference => Of(metadata.GetTypeReference((TypeReferenceHandle)handle)),
        HandleKind.ExportedType => Of(metadata.GetExportedType((ExportedTypeHandle)handle)),
        HandleKind.TypeSpecification =>
            metadata.GetTypeSpecification((TypeSpecificationHandle)handle).DecodeSignature(this, null),
        HandleKind.MethodDefinition => Of(metadata.GetMethodDefinition((MethodDefinitionHandle)handle)),
        HandleKind.FieldDefinition => Of(metadata.GetFieldDefinition((FieldDefinitionHandle)handle)),
        HandleKind.MemberReference => Of(metadata.GetMemberReference((MemberReferenceHandle)handle)),
        HandleKind.MethodSpecification => Of(metadata.GetMethodSpecification((MethodSpecificationHandle)handle)),
        HandleKind.StandaloneSignature =>
            Signature(metadata.GetStandaloneSignature((StandaloneSignatureHandle)handle).Signature),
        HandleKind.AssemblyReference => Scope(metadata.GetAssemblyReference((AssemblyReferenceHandle)handle).Name),
        HandleKind.ModuleReference => Scope(metadata.GetModuleReference((ModuleReferenceHandle)handle).Name),
        HandleKind.AssemblyFile => Scope(metadata.GetAssemblyFile((AssemblyFileHandle)handle).Name),
        _ => $"[{handle.Kind}]",
    };

    string Scope(StringHandle name) => $"[{metadata.GetString(name)}]";

    string TypeName(EntityHandle scope, StringHandle space, StringHandle name)
    {
        string outer = scope.IsNil ? "" : Of(scope), prefix = metadata.GetString(space);
        return (outer == "" || outer.EndsWith(']') ? outer : outer + "/")
            + (prefix == "" ? "" : prefix + ".") + metadata.GetString(name);
    }

    string Member(EntityHandle owner, StringHandle name, BlobHandle signature) =>
        $"{Of(owner)}::{metadata.GetString(name)}{Signature(signature)}";

    string Of(TypeDefinition type) => TypeName(type.GetDeclaringType(), type.Namespace, type.Name);
    string Of(TypeReference type) => TypeName(type.ResolutionScope, type.Namespace, type.Name);
    string Of(ExportedType type) => TypeName(type.Implementation, type.Namespace, type.Name);
    string Of(MethodDefinition method) => Member(method.GetDeclaringType(), method.Name, method.Signature);
    string Of(FieldDefinition field) => Member(field.GetDeclaringType(), field.Name, field.Signature);
    string Of(MemberReference member) => Member(member.Parent, member.Name, member.Signature);
    string Of(MethodSpecification method) => Of(method.Method) + Signature(method.Signature);

    public string Signature(BlobHandle handle)
    {
        var blob = metadata.GetBlobReader(handle);
        var decoder = new SignatureDecoder<string, object>(this, metadata, null);
        string text = metadata.GetBlobReader(handle).ReadSignatureHeader().Kind switch
        {
            SignatureKind.Field => " : " + decoder.DecodeFieldSignature(ref blob),
            SignatureKind.LocalVariables when blob.Length == 2 => "()", // the decoder refuses an empty list
            SignatureKind.LocalVariables => $"({string.Join(", ", decoder.DecodeLocalSignature(ref blob))})",
            SignatureKind.MethodSpecification =>
                $"<{string.Join(", ", decoder.DecodeMethodSpecificationSignature(ref blob))}>",
            _ => GetFunctionPointerType(decoder.DecodeMethodSignature(ref blob)),
        };
        return text;
    }

    public string GetFunctionPointerType(MethodSignature<string> method)
    {
        var parameters = method.ParameterTypes.Select(
            (type, index) => index == method.RequiredParameterCount ? "..., " + type : type);
        return (method.GenericParameterCount > 0 ? $"`{method.GenericParameterCount}" : "")
            + $"({string.Join(", ", parameters)}) {method.ReturnType}"
            + (method.Header.RawValue == 0 ? "" : $" #{method.Header.RawValue:x}");
    }

    string Named(EntityHandle type, byte kind) =>
        (kind == (byte)SignatureTypeKind.ValueType ? "value " : "") + Of(type);

    public string GetTypeFromDefinition(MetadataReader _, TypeDefinitionHandle type, byte kind) => Named(type, kind);
    public string GetTypeFromReference(MetadataReader _, TypeReferenceHandle type, byte kind) => Named(type, kind);
    public string GetTypeFromSpecification(MetadataReader _, object context, TypeSpecificationHandle type, byte kind) =>
        Named(type, kind);
    public string GetPrimitiveType(PrimitiveTypeCode code) => code.ToString();
    public string GetSZArrayType(string element) => element + "[]";
    public string GetByReferenceType(string element) => element + "&";
    public string GetPointerType(string element) => element + "*";
    public string GetPinnedType(string element) => element + " pinned";
    public string GetGenericMethodParameter(object context, int index) => "!!" + index;
    public string GetGenericTypeParameter(object context, int index) => "!" + index;
    public string GetGenericInstantiation(string type, ImmutableArray<string> arguments) =>
        $"{type}<{string.Join(", ", arguments)}>";
    public string GetModifiedType(string modifier, string type, bool required) =>
        $"{type} {(required ? "modreq" : "modopt")}({modifier})";
    public string GetArrayType(string element, ArrayShape shape) =>
        $"{element}[{shape.Rank}; {string.Join(",", shape.LowerBounds)}; {string.Join(",", shape.Sizes)}]";
}
