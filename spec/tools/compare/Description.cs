// Everything that an assembly means, as facts listed under subjects. No token, offset or encoding shows in it,
// and neither does a reference that nothing uses.
sealed partial class Description(Image image, bool bodies)
{
    readonly MetadataReader metadata = image.Metadata;
    readonly Names names = new(image.Metadata);
    readonly OrderedDictionary<string, List<string>> subjects = [];
    List<string> facts;

    public static OrderedDictionary<string, List<string>> Of(string path, bool bodies)
    {
        using var image = new Image(path);
        var description = new Description(image, bodies);
        description.DescribeManifest();
        foreach (var type in image.Metadata.TypeDefinitions)
            description.DescribeType(type);
        if (image.Pdb != null)
            description.DescribeSymbols();
        return description.subjects;
    }

    public static IEnumerable<string> Lines(string path, bool bodies) =>
        Of(path, bodies).SelectMany(subject => subject.Value.Select(fact => "  " + fact).Prepend(subject.Key));

    // Subjects may share a name; their facts then run on.
    void Subject(string name)
    {
        if (!subjects.TryGetValue(name, out facts))
            subjects[name] = facts = [];
    }

    void Fact(string fact) => facts.Add(fact);
    string Text(StringHandle handle) => metadata.GetString(handle);
    string Hex(BlobHandle handle) => Convert.ToHexString(metadata.GetBlobBytes(handle));

    static string Digest(byte[] data) => data == null
        ? "out of bounds"
        : $"{data.Length} bytes {Convert.ToHexString(System.Security.Cryptography.SHA1.HashData(data))}";

    void Attributes(EntityHandle owner)
    {
        foreach (var attribute in metadata.GetCustomAttributes(owner).Select(metadata.GetCustomAttribute))
            Fact($"attribute {names.Of(attribute.Constructor)} {Hex(attribute.Value)}");
    }

    void Security(DeclarativeSecurityAttributeHandleCollection handles)
    {
        foreach (var handle in handles)
        {
            var security = metadata.GetDeclarativeSecurityAttribute(handle);
            Fact($"security {security.Action} {Hex(security.PermissionSet)}");
            Attributes(handle);
        }
    }

    void DescribeManifest()
    {
        Subject("module");
        var header = image.Pe.PEHeaders;
        Fact($"name {Text(metadata.GetModuleDefinition().Name)} {metadata.MetadataVersion}");
        int entryPoint = header.CorHeader.EntryPointTokenOrRelativeVirtualAddress;
        Fact($"entry point {names.Of(MetadataTokens.EntityHandle(entryPoint))}");
        Fact($"bitness {header.CorHeader.Flags & (CorFlags.Requires32Bit | CorFlags.Prefers32Bit)}");
        Attributes(EntityHandle.ModuleDefinition);
        if (metadata.IsAssembly)
            DescribeAssembly(metadata.GetAssemblyDefinition());
        foreach (var reference in metadata.AssemblyReferences.Select(metadata.GetAssemblyReference))
        {
            Subject($"reference {Text(reference.Name)} {reference.Version}");
            Fact($"{Text(reference.Culture)} {reference.Flags} {Hex(reference.PublicKeyOrToken)}");
        }
        foreach (var file in metadata.AssemblyFiles.Select(metadata.GetAssemblyFile))
        {
            Subject($"file {Text(file.Name)}");
            Fact($"{file.ContainsMetadata} {Hex(file.HashValue)}");
        }
        foreach (var handle in metadata.ExportedTypes)
        {
            Subject($"exported {names.Of(handle)}");
            Fact($"flags {(int)metadata.GetExportedType(handle).Attributes:x}");
        }
        DescribeResources();
    }

    void DescribeAssembly(AssemblyDefinition assembly)
    {
        Subject("assembly");
        Fact($"{Text(assembly.Name)} {assembly.Version} {Text(assembly.Culture)} {assembly.Flags}");
        Fact($"key {Hex(assembly.PublicKey)} {assembly.HashAlgorithm}");
        Attributes(EntityHandle.AssemblyDefinition);
        Security(assembly.GetDeclarativeSecurityAttributes());
    }

    void DescribeResources()
    {
        foreach (var handle in metadata.ManifestResources)
        {
            var resource = metadata.GetManifestResource(handle);
            Subject($"resource {Text(resource.Name)}");
            Fact($"{resource.Attributes} " + (resource.Implementation.IsNil
                ? Digest(Resources.Managed(image, resource))
                : $"in {names.Of(resource.Implementation)} at {resource.Offset}"));
            Attributes(handle);
        }
        foreach (var (path, data) in Resources.Win32(image))
        {
            Subject($"win32 {path}");
            Fact(Digest(data));
        }
    }
}
