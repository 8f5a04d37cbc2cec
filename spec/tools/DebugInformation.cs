// The kinds of custom debug information that hold IL offsets, from the Portable PDB specification.
static class DebugInformation
{
    public static readonly Guid AsyncStepping = new("54FD2AC5-E925-401A-9C2A-F94F171072F8");
    public static readonly Guid HoistedScopes = new("6DA9A61E-F8C7-4874-BE62-68BC5630DF71");
    public static readonly Guid SourceLink = new("CC110556-A091-4D38-9FEC-25AB9A351A6A");

    public readonly record struct Await(int Yield, int Resume, MethodDefinitionHandle Method);

    // The catch handler is -1 when there is none.
    public static (int CatchHandler, List<Await> Awaits) ReadAsyncStepping(BlobReader blob)
    {
        int catchHandler = blob.ReadInt32() - 1;
        var awaits = new List<Await>();
        while (blob.RemainingBytes > 0)
            awaits.Add(new(blob.ReadInt32(), blob.ReadInt32(),
                MetadataTokens.MethodDefinitionHandle(blob.ReadCompressedInteger())));
        return (catchHandler, awaits);
    }

    public static List<(int Start, int End)> ReadHoistedScopes(BlobReader blob)
    {
        var scopes = new List<(int, int)>();
        while (blob.RemainingBytes > 0)
        {
            int start = blob.ReadInt32();
            scopes.Add((start, start + blob.ReadInt32()));
        }
        return scopes;
    }
}
