// For each assembly, the bytes that `report.lua` must count as IL, metadata and resources.
static class Sizes
{
    public static string Of(string path)
    {
        using var image = new Image(path);
        var bodies = new Dictionary<int, int>();
        foreach (var method in image.Metadata.MethodDefinitions.Select(image.Metadata.GetMethodDefinition))
            if (image.BodyOf(method) is { } body)
                bodies[method.RelativeVirtualAddress] = body.Size;
        var headers = image.Pe.PEHeaders;
        long resources = headers.PEHeader.ResourceTableDirectory.Size;
        foreach (var resource in image.Metadata.ManifestResources.Select(image.Metadata.GetManifestResource))
            if (resource.Implementation.IsNil)
            {
                int address = headers.CorHeader.ResourcesDirectory.RelativeVirtualAddress + (int)resource.Offset;
                resources += sizeof(int) + image.Pe.GetSectionData(address).GetReader().ReadInt32();
            }
        return $"{Path.GetFileName(path)} {bodies.Values.Sum()} {headers.MetadataSize} {resources}";
    }
}
