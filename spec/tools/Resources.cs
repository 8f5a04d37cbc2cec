// The contents of managed and Win32 resources; null for one that lies out of bounds.
static class Resources
{
    const int DirectoryCountsOffset = 12, DirectorySize = 16, EntrySize = 8, TreeDepth = 3;

    public static byte[] Managed(Image image, ManifestResource resource)
    {
        var directory = image.Pe.PEHeaders.CorHeader.ResourcesDirectory;
        long room = directory.Size - resource.Offset - sizeof(int);
        if (room < 0)
            return null;
        int rva = directory.RelativeVirtualAddress + (int)resource.Offset;
        uint size = BitConverter.ToUInt32(image.BytesAt(rva, sizeof(int)));
        return size <= room ? image.BytesAt(rva + sizeof(int), (int)size) : null;
    }

    // Each leaf of the tree, under the path type/name/language.
    public static List<(string Path, byte[] Data)> Win32(Image image)
    {
        var leaves = new List<(string, byte[])>();
        var root = image.Pe.PEHeaders.PEHeader.ResourceTableDirectory;
        if (root.Size > 0)
            Walk(image.Pe.GetSectionData(root.RelativeVirtualAddress).GetReader(), 0, "", 1);
        return leaves;

        // The top bit marks a name that is text, and a child that is a directory.
        void Walk(BlobReader tree, int directory, string path, int depth)
        {
            tree.Offset = directory + DirectoryCountsOffset;
            int count = tree.ReadUInt16() + tree.ReadUInt16();
            for (int index = 0; index < count; index++)
            {
                tree.Offset = directory + DirectorySize + index * EntrySize;
                int name = tree.ReadInt32(), child = tree.ReadInt32();
                string here = path + "/" + (name < 0 ? ReadName(tree, name & int.MaxValue) : name.ToString());
                if (child < 0 && depth < TreeDepth)
                {
                    Walk(tree, child & int.MaxValue, here, depth + 1);
                    continue;
                }
                tree.Offset = child;
                int rva = tree.ReadInt32(), size = tree.ReadInt32();
                leaves.Add((here, image.Holds(rva, size) ? image.BytesAt(rva, size) : null));
            }
        }
    }

    static string ReadName(BlobReader tree, int offset)
    {
        tree.Offset = offset;
        return tree.ReadUTF16(tree.ReadUInt16() * sizeof(char));
    }
}
