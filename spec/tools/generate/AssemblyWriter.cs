// Builds an executable assembly and its portable PDB. Members belong to the type most recently begun.
using System.Security.Cryptography;

sealed record Callee(EntityHandle Handle, PrimitiveTypeCode Result, PrimitiveTypeCode[] Parameters);

sealed class AssemblyWriter
{
    const int MaxStack = 64;
    readonly MetadataBuilder metadata = new(), symbols = new();
    readonly MethodBodyStreamEncoder bodies = new(new BlobBuilder());
    readonly AssemblyReferenceHandle framework;
    readonly DocumentHandle document;

    public AssemblyWriter(string name)
    {
        metadata.AddModule(0, Text(name + ".dll"), metadata.GetOrAddGuid(new Guid(1, 0, 0, new byte[8])), default,
            default);
        metadata.AddAssembly(Text(name), new(1, 0, 0, 0), default, default, default, AssemblyHashAlgorithm.Sha1);
        framework = metadata.AddAssemblyReference(Text("netstandard"), new(2, 1, 0, 0), default,
            metadata.GetOrAddBlob(Convert.FromHexString("cc7b13ffcd2ddd51")), default, default);
        document = symbols.AddDocument(symbols.GetOrAddDocumentName("/random.il"), default, default, default);
        AddType("<Module>", default, default);
    }

    StringHandle Text(string text) => metadata.GetOrAddString(text);
    public UserStringHandle Literal(string text) => metadata.GetOrAddUserString(text);

    void AddType(string name, TypeAttributes attributes, EntityHandle baseType) =>
        metadata.AddTypeDefinition(attributes, default, Text(name), baseType,
            MetadataTokens.FieldDefinitionHandle(metadata.GetRowCount(TableIndex.Field) + 1),
            MetadataTokens.MethodDefinitionHandle(metadata.GetRowCount(TableIndex.MethodDef) + 1));

    readonly Dictionary<string, TypeReferenceHandle> imported = [];

    public TypeReferenceHandle Import(Type type) => imported.TryGetValue(type.FullName, out var known)
        ? known
        : imported[type.FullName] = metadata.AddTypeReference(framework, Text(type.Namespace), Text(type.Name));

    public MemberReferenceHandle Import(MethodBase method)
    {
        var blob = new BlobBuilder();
        var parameters = method.GetParameters();
        new BlobEncoder(blob).MethodSignature(isInstanceMethod: !method.IsStatic)
            .Parameters(parameters.Length, out var result, out var list);
        Encode(result.Type(), (method as MethodInfo)?.ReturnType ?? typeof(void));
        foreach (var parameter in parameters)
            Encode(list.AddParameter().Type(), parameter.ParameterType);
        return metadata.AddMemberReference(Import(method.DeclaringType), Text(method.Name),
            metadata.GetOrAddBlob(blob));
    }

    void Encode(SignatureTypeEncoder encoder, Type type)
    {
        if (Enum.TryParse(type.Name, out PrimitiveTypeCode code))
            encoder.Builder.WriteByte((byte)code);
        else
            encoder.Type(Import(type), type.IsValueType);
    }

    public void BeginType(string name) =>
        AddType(name, TypeAttributes.Abstract | TypeAttributes.Sealed, Import(typeof(object)));

    public FieldDefinitionHandle AddField(string name, Type type)
    {
        var blob = new BlobBuilder();
        Encode(new BlobEncoder(blob).FieldSignature(), type);
        return metadata.AddFieldDefinition(FieldAttributes.Public | FieldAttributes.Static, Text(name),
            metadata.GetOrAddBlob(blob));
    }

    BlobHandle Signature(SignatureKind kind, int count, IEnumerable<PrimitiveTypeCode> types) =>
        metadata.GetOrAddBlob((byte[])[(byte)kind, (byte)count, .. types.Select(type => (byte)type)]);

    public StandaloneSignatureHandle CallSite(PrimitiveTypeCode result, PrimitiveTypeCode[] parameters) =>
        metadata.AddStandaloneSignature(Signature(SignatureKind.Method, parameters.Length, [result, .. parameters]));

    public Callee AddMethod(string name, PrimitiveTypeCode result, PrimitiveTypeCode[] parameters, Emitter code,
        MethodImplAttributes flags = default)
    {
        var locals = code.Locals.Count == 0 ? default
            : metadata.AddStandaloneSignature(Signature(SignatureKind.LocalVariables, code.Locals.Count, code.Locals));
        var attributes = MethodAttributes.Public | MethodAttributes.Static
            | (name == ".cctor" ? MethodAttributes.SpecialName | MethodAttributes.RTSpecialName : 0);
        var method = metadata.AddMethodDefinition(attributes, flags, Text(name),
            Signature(SignatureKind.Method, parameters.Length, [result, .. parameters]),
            bodies.AddMethodBody(code.IL, MaxStack, locals), MetadataTokens.ParameterHandle(1));
        AddSymbols(method, locals, code);
        return new(method, result, parameters);
    }

    // Statement N of a method is on line N.
    void AddSymbols(MethodDefinitionHandle method, StandaloneSignatureHandle locals, Emitter code)
    {
        var points = new BlobBuilder();
        points.WriteCompressedInteger(MetadataTokens.GetRowNumber(locals));
        for (int index = 0; index < code.Statements.Count; index++)
        {
            points.WriteCompressedInteger(code.Statements[index] - (index == 0 ? 0 : code.Statements[index - 1]));
            points.WriteBytes((byte[])[0, 1]); // on one line, one column wide
            points.WriteBytes(index == 0 ? [1, 1] : (byte[])[2, 0]); // at 1:1; later, signed deltas of +1:+0
        }
        if (code.Statements.Count == 0)
            symbols.AddMethodDebugInformation(default, default);
        else
            symbols.AddMethodDebugInformation(document, symbols.GetOrAddBlob(points));
        var firstVariable = MetadataTokens.LocalVariableHandle(symbols.GetRowCount(TableIndex.LocalVariable) + 1);
        symbols.AddLocalScope(method, default, firstVariable, MetadataTokens.LocalConstantHandle(1), 0, code.IL.Offset);
        for (int slot = 0; slot < code.Locals.Count; slot++)
            symbols.AddLocalVariable(default, slot, symbols.GetOrAddString($"v{slot}"));
    }

    static BlobContentId ContentId(IEnumerable<Blob> blobs) =>
        BlobContentId.FromHash(SHA256.HashData([.. blobs.SelectMany(blob => blob.GetBytes())]));

    public void Save(string path, Callee main)
    {
        var (entryPoint, pdbPath) = ((MethodDefinitionHandle)main.Handle, Path.ChangeExtension(path, ".pdb"));
        BlobBuilder pdb = new(), image = new();
        var pdbBuilder = new PortablePdbBuilder(symbols, metadata.GetRowCounts(), entryPoint, ContentId);
        var debug = new DebugDirectoryBuilder();
        debug.AddCodeViewEntry(Path.GetFileName(pdbPath), pdbBuilder.Serialize(pdb), pdbBuilder.FormatVersion);
        new ManagedPEBuilder(PEHeaderBuilder.CreateExecutableHeader(), new MetadataRootBuilder(metadata),
            bodies.Builder,
            debugDirectoryBuilder: debug, strongNameSignatureSize: 0, entryPoint: entryPoint,
            deterministicIdProvider: ContentId).Serialize(image);
        File.WriteAllBytes(path, image.ToArray());
        File.WriteAllBytes(pdbPath, pdb.ToArray());
    }
}
