// An open assembly, with its portable PDB if one is embedded or lies beside it.
sealed class Image : IDisposable
{
    readonly Lazy<MetadataReaderProvider> symbols;

    public Image(string path)
    {
        Path = path;
        Pe = new PEReader(File.OpenRead(path));
        Metadata = Pe.GetMetadataReader(MetadataReaderOptions.None);
        symbols = new(OpenSymbols);
    }

    public string Path { get; }
    public PEReader Pe { get; }
    public MetadataReader Metadata { get; }
    public MetadataReader Pdb => symbols.Value?.GetMetadataReader();

    // Files stand for themselves; folders for the managed files anywhere inside them.
    public static IEnumerable<string> Find(IEnumerable<string> paths) =>
        paths.SelectMany(path => Directory.Exists(path) ? ManagedFilesIn(path) : [path]);

    static IEnumerable<string> ManagedFilesIn(string folder) =>
        Directory.EnumerateFiles(folder, "*", SearchOption.AllDirectories)
            .Where(path => System.IO.Path.GetExtension(path) is ".dll" or ".exe" or ".netmodule" && IsManaged(path))
            .Order(StringComparer.Ordinal);

    // A file too broken to tell counts as managed, so that checks trip over it instead of skipping it.
    static bool IsManaged(string path)
    {
        using var pe = new PEReader(File.OpenRead(path));
        try { return pe.HasMetadata; }
        catch (BadImageFormatException) { return true; }
    }

    public MethodBodyBlock BodyOf(MethodDefinition method) =>
        method.RelativeVirtualAddress != 0
        && (method.ImplAttributes & MethodImplAttributes.CodeTypeMask) == MethodImplAttributes.IL
            ? Pe.GetMethodBody(method.RelativeVirtualAddress)
            : null;

    public byte[] BytesAt(int rva, int size) => [.. Pe.GetSectionData(rva).GetContent(0, size)];

    public bool Holds(int rva, int size) => rva > 0 && size >= 0 && Pe.GetSectionData(rva).Length >= size;

    public bool Has(EntityHandle handle) =>
        MetadataTokens.TryGetTableIndex(handle.Kind, out var table)
        && !handle.IsNil && MetadataTokens.GetRowNumber(handle) <= Metadata.GetTableRowCount(table);

    // The size and packing of a field's data; null when its type is defined elsewhere.
    public TypeLayout? DataLayoutOf(FieldDefinition field)
    {
        var blob = Metadata.GetBlobReader(field.Signature);
        blob.ReadSignatureHeader();
        var code = blob.ReadSignatureTypeCode();
        for (; code is SignatureTypeCode.RequiredModifier or SignatureTypeCode.OptionalModifier;
             code = blob.ReadSignatureTypeCode())
            blob.ReadTypeHandle();
        return code switch
        {
            >= SignatureTypeCode.Boolean and <= SignatureTypeCode.Double =>
                new TypeLayout(PrimitiveSizes[code - SignatureTypeCode.Boolean], 1),
            SignatureTypeCode.TypeHandle when blob.ReadTypeHandle() is { Kind: HandleKind.TypeDefinition } type =>
                Metadata.GetTypeDefinition((TypeDefinitionHandle)type).GetLayout(),
            _ => null,
        };
    }

    // bool, char, then the integers by width, then the floats (ECMA-335 II.23.1.16).
    static readonly int[] PrimitiveSizes = [1, 2, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8];

    MetadataReaderProvider OpenSymbols()
    {
        foreach (var entry in Pe.ReadDebugDirectory())
            if (entry.Type == DebugDirectoryEntryType.EmbeddedPortablePdb)
                return Pe.ReadEmbeddedPortablePdbDebugDirectoryData(entry);
        string beside = System.IO.Path.ChangeExtension(Path, ".pdb");
        byte[] bytes = File.Exists(beside) ? File.ReadAllBytes(beside) : [];
        return bytes.AsSpan().StartsWith("BSJB"u8) ? MetadataReaderProvider.FromPortablePdbImage([.. bytes]) : null;
    }

    public void Dispose()
    {
        if (symbols.IsValueCreated)
            symbols.Value?.Dispose();
        Pe.Dispose();
    }
}
