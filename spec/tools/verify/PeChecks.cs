// The PE and CLI headers describe a file that loads, and the data that metadata points at is really there.
sealed class PeChecks(Verifier verifier)
{
    const int DataAlignment = 8;
    readonly Image image = verifier.Image;
    readonly PEHeaders headers = verifier.Image.Pe.PEHeaders;

    public void Run()
    {
        CheckFlags();
        CheckSections();
        CheckEntryPoint();
        foreach (var handle in image.Metadata.FieldDefinitions)
            CheckFieldData(handle);
        foreach (var resource in image.Metadata.ManifestResources.Select(image.Metadata.GetManifestResource))
            if (resource.Implementation.IsNil && Resources.Managed(image, resource) == null)
                verifier.Fail(image.Metadata.GetString(resource.Name), "resource lies outside the resource directory");
        foreach (var (path, data) in Resources.Win32(image))
            if (data == null)
                verifier.Fail(path, "Win32 resource lies outside the image");
    }

    void Require(bool holds, string otherwise)
    {
        if (!holds)
            verifier.Fail("PE", otherwise);
    }

    void CheckFlags()
    {
        var (flags, machine) = (headers.CorHeader.Flags, headers.CoffHeader.Machine);
        bool hasNativeCode = headers.CorHeader.ManagedNativeHeaderDirectory.Size > 0;
        Require(hasNativeCode == flags.HasFlag(CorFlags.ILLibrary), "IL_LIBRARY and the native header disagree");
        Require(!flags.HasFlag(CorFlags.StrongNameSigned) || headers.CorHeader.StrongNameSignatureDirectory.Size > 0,
            "flagged as signed, with no room for a signature");
        Require(headers.PEHeader.CertificateTableDirectory is var certificate
            && certificate.RelativeVirtualAddress + certificate.Size <= new FileInfo(image.Path).Length,
            "the certificate lies outside the file");
        if (hasNativeCode)
            return;
        Require(flags.HasFlag(CorFlags.ILOnly), "ILONLY is clear");
        Require(Enum.IsDefined(machine), $"machine 0x{(int)machine:x} is not a CPU");
        Require(headers.PEHeader.ExceptionTableDirectory.Size == 0, "IL-only, yet with an exception directory");
        Require(machine != Machine.I386 || headers.PEHeader.Magic == PEMagic.PE32, "machine 0x14c needs PE32");
        Require(machine is not (Machine.Amd64 or Machine.Arm64) || headers.PEHeader.Magic == PEMagic.PE32Plus,
            "a 64-bit machine needs PE32+");
    }

    void CheckSections()
    {
        int end = 0;
        foreach (var section in headers.SectionHeaders)
        {
            Require(section.VirtualAddress >= end, $"section {section.Name} overlaps the one before");
            Require(section.PointerToRawData % headers.PEHeader.FileAlignment == 0
                && section.PointerToRawData + section.SizeOfRawData <= new FileInfo(image.Path).Length,
                $"section {section.Name} is misaligned or cut short");
            end = section.VirtualAddress + section.VirtualSize;
        }
        Require(headers.PEHeader.SizeOfImage >= end, "SizeOfImage is too small");
    }

    void CheckEntryPoint()
    {
        int token = headers.CorHeader.EntryPointTokenOrRelativeVirtualAddress;
        Require(token == 0 || (TableIndex)(token >>> 24) is TableIndex.MethodDef or TableIndex.File
            && image.Has(MetadataTokens.EntityHandle(token)), "the entry point is not a method");
    }

    void CheckFieldData(FieldDefinitionHandle handle)
    {
        var field = image.Metadata.GetFieldDefinition(handle);
        if (!field.Attributes.HasFlag(FieldAttributes.HasFieldRVA))
            return;
        var (rva, layout) = (field.GetRelativeVirtualAddress(), image.DataLayoutOf(field) ?? default);
        int alignment = verifier.Options.Aligned ? DataAlignment : Math.Clamp(layout.PackingSize, 1, DataAlignment);
        if (!image.Holds(rva, layout.Size))
            verifier.Fail(verifier.Names.Of(handle), "field data lies outside the image");
        else if (rva % alignment != 0)
            verifier.Fail(verifier.Names.Of(handle), $"field data is not aligned to {alignment}");
    }
}
