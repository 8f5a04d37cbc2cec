// Builds an executable assembly of classes and interfaces whose fields are, and whose methods return, 32-bit integers.
// Members belong to the type most recently begun.
sealed class ClassWriter
{
    const int MaxStack = 16;
    const byte Instance = (byte)SignatureAttributes.Instance, Int32 = (byte)PrimitiveTypeCode.Int32;
    const byte Void = (byte)PrimitiveTypeCode.Void, Field = (byte)SignatureKind.Field;

    readonly MetadataBuilder metadata = new();
    readonly MethodBodyStreamEncoder bodies = new(new BlobBuilder());
    readonly TypeReferenceHandle root;
    readonly MemberReferenceHandle rootConstructor;

    public MemberReferenceHandle WriteLine { get; }
    public MemberReferenceHandle ProcessorCount { get; }
    public MemberReferenceHandle TypeByName { get; }

    public ClassWriter()
    {
        metadata.AddModule(0, Text("app.dll"), metadata.GetOrAddGuid(new Guid(1, 0, 0, new byte[8])), default, default);
        metadata.AddAssembly(Text("app"), new(1, 0, 0, 0), default, default, default, AssemblyHashAlgorithm.Sha1);
        var framework = metadata.AddAssemblyReference(Text("netstandard"), new(2, 1, 0, 0), default,
            metadata.GetOrAddBlob(Convert.FromHexString("cc7b13ffcd2ddd51")), default, default);
        TypeReferenceHandle Import(string name) => metadata.AddTypeReference(framework, Text("System"), Text(name));
        root = Import("Object");
        rootConstructor = Reference(root, ".ctor", Instance, 0, Void);
        WriteLine = Reference(Import("Console"), "WriteLine", 0, 1, Void, Int32);
        ProcessorCount = Reference(Import("Environment"), "get_ProcessorCount", 0, 0, Int32);
        var type = Import("Type");
        TypeByName = Reference(type, "GetType", 0, 1, (byte)SignatureTypeKind.Class,
            (byte)CodedIndex.TypeDefOrRefOrSpec(type), (byte)PrimitiveTypeCode.String);
        AddType("<Module>", default, default);
    }

    StringHandle Text(string text) => metadata.GetOrAddString(text);
    public UserStringHandle Literal(string text) => metadata.GetOrAddUserString(text);

    MemberReferenceHandle Reference(EntityHandle owner, string name, params byte[] signature) =>
        metadata.AddMemberReference(owner, Text(name), metadata.GetOrAddBlob(signature));

    static byte[] Signature(byte header, IReadOnlyList<PrimitiveTypeCode> parameters) =>
        [header, (byte)parameters.Count, Int32, .. parameters.Select(type => (byte)type)];

    public MemberReferenceHandle MethodReference(EntityHandle owner, string name, PrimitiveTypeCode[] parameters) =>
        Reference(owner, name, Signature(Instance, parameters));

    public MemberReferenceHandle FieldReference(EntityHandle owner, string name) =>
        Reference(owner, name, Field, Int32);

    // The handle that a method will get after `count` others have been added.
    public MethodDefinitionHandle MethodAhead(int count) =>
        MetadataTokens.MethodDefinitionHandle(metadata.GetRowCount(TableIndex.MethodDef) + 1 + count);

    TypeDefinitionHandle AddType(string name, TypeAttributes attributes, EntityHandle baseType) =>
        metadata.AddTypeDefinition(attributes, default, Text(name), baseType,
            MetadataTokens.FieldDefinitionHandle(metadata.GetRowCount(TableIndex.Field) + 1), MethodAhead(0));

    public TypeDefinitionHandle BeginType(string name, TypeAttributes attributes = default,
        EntityHandle? baseType = null, TypeDefinitionHandle[] interfaces = null)
    {
        var type = AddType(name, attributes | TypeAttributes.BeforeFieldInit,
            attributes.HasFlag(TypeAttributes.Interface) ? default(EntityHandle) : baseType ?? root);
        foreach (var each in interfaces ?? [])
            metadata.AddInterfaceImplementation(type, each);
        return type;
    }

    public void AddField(string name) => metadata.AddFieldDefinition(
        FieldAttributes.Public | FieldAttributes.Static, Text(name), metadata.GetOrAddBlob(new[] { Field, Int32 }));

    public MethodDefinitionHandle AddMethod(
        string name, MethodAttributes attributes, PrimitiveTypeCode[] parameters, Emitter code = null) =>
        Add(name, attributes,
            Signature(attributes.HasFlag(MethodAttributes.Static) ? default : Instance, parameters), code);

    public MethodDefinitionHandle AddConstructor(EntityHandle? baseConstructor = null) =>
        Add(".ctor", MethodAttributes.Public | MethodAttributes.SpecialName | MethodAttributes.RTSpecialName,
            [Instance, 0, Void], new Emitter(64)
                .Op(ILOpCode.Ldarg_0).Op(ILOpCode.Call, baseConstructor ?? rootConstructor).Op(ILOpCode.Ret));

    MethodDefinitionHandle Add(string name, MethodAttributes attributes, byte[] signature, Emitter code) =>
        metadata.AddMethodDefinition(attributes | MethodAttributes.HideBySig, default, Text(name),
            metadata.GetOrAddBlob(signature), code == null ? -1 : bodies.AddMethodBody(code.IL, MaxStack, Locals(code)),
            MetadataTokens.ParameterHandle(1));

    StandaloneSignatureHandle Locals(Emitter code)
    {
        if (code.Locals.Count == 0)
            return default;
        var blob = new BlobBuilder();
        var locals = new BlobEncoder(blob).LocalVariableSignature(code.Locals.Count);
        code.Locals.ForEach(type => locals.AddVariable().Type().PrimitiveType(type));
        return metadata.AddStandaloneSignature(metadata.GetOrAddBlob(blob));
    }

    public void Save(string path, MethodDefinitionHandle main)
    {
        var image = new BlobBuilder();
        new ManagedPEBuilder(PEHeaderBuilder.CreateExecutableHeader(), new MetadataRootBuilder(metadata),
            bodies.Builder, strongNameSignatureSize: 0, entryPoint: main).Serialize(image);
        File.WriteAllBytes(path, image.ToArray());
    }
}
