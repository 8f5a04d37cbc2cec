// The portable PDB belongs to this very assembly, and its offsets and slots fit the bodies they describe.
using System.Security.Cryptography;

sealed class PdbChecks(Verifier verifier)
{
    const int IdSize = 20;
    readonly Image image = verifier.Image;
    readonly MetadataReader pdb = verifier.Image.Pdb;

    void Require(bool holds, string otherwise)
    {
        if (!holds)
            verifier.Fail("PDB", otherwise);
    }

    public unsafe void CheckFile()
    {
        byte[] bytes = new ReadOnlySpan<byte>(pdb.MetadataPointer, pdb.MetadataLength).ToArray();
        var (header, entries) = (pdb.DebugMetadataHeader, image.Pe.ReadDebugDirectory());
        Require(entries.Any(entry => entry.IsPortableCodeView && new BlobContentId(header.Id)
            == new BlobContentId(image.Pe.ReadCodeViewDebugDirectoryData(entry).Guid, entry.Stamp)),
            "id differs from the CodeView entry's");
        Array.Clear(bytes, header.IdStartOffset, IdSize);
        foreach (var entry in entries.Where(entry => entry.Type == DebugDirectoryEntryType.PdbChecksum))
        {
            var checksum = image.Pe.ReadPdbChecksumDebugDirectoryData(entry);
            Require(checksum.Checksum.SequenceEqual(
                CryptographicOperations.HashData(new(checksum.AlgorithmName), bytes)), "checksum differs");
        }
        CheckRowCounts(bytes.AsSpan(header.IdStartOffset + IdSize + sizeof(int)));
        Require(header.EntryPoint.IsNil || image.Has(header.EntryPoint), "entry point is out of range");
        Require(pdb.MethodDebugInformation.Count is var rows
            && (rows == 0 || rows == image.Metadata.MethodDefinitions.Count),
            "MethodDebugInformation does not have one row for each method");
        CheckOrder();
    }

    // The #Pdb stream repeats the assembly's row counts, since index widths depend on them.
    void CheckRowCounts(ReadOnlySpan<byte> stream)
    {
        ulong present = BitConverter.ToUInt64(stream);
        for (stream = stream[sizeof(ulong)..]; present != 0; present &= present - 1, stream = stream[sizeof(int)..])
        {
            var table = (TableIndex)ulong.TrailingZeroCount(present);
            Require(BitConverter.ToInt32(stream) == image.Metadata.GetTableRowCount(table), $"stale {table} row count");
        }
    }

    void CheckOrder()
    {
        var scopes = pdb.LocalScopes.Select(pdb.GetLocalScope)
            .Select(scope => (MetadataTokens.GetRowNumber(scope.Method), scope.StartOffset, -scope.Length)).ToList();
        Require(scopes.SequenceEqual(scopes.Order()), "LocalScope is not sorted");
        var parents =
            pdb.CustomDebugInformation.Select(handle => pdb.GetCustomDebugInformation(handle).Parent).ToList();
        var keys = parents.Select(CodedIndex.HasCustomDebugInformation).ToList();
        Require(keys.SequenceEqual(keys.Order()), "CustomDebugInformation is not sorted");
        Require(parents.All(parent => parent.Kind >= HandleKind.Document || image.Has(parent)),
            "CustomDebugInformation has a parent out of range");
    }

    public void CheckMethod(MethodDefinitionHandle method, Body body)
    {
        if (MetadataTokens.GetRowNumber(method) > pdb.MethodDebugInformation.Count)
            return;
        var information = pdb.GetMethodDebugInformation(method);
        if (body == null)
        {
            Require(!information.GetSequencePoints().Any(), $"{verifier.Names.Of(method)} has lines but no body");
            return;
        }
        foreach (var point in information.GetSequencePoints())
            if (point.Offset >= body.Size)
                body.Fail(point.Offset, "sequence point lies outside the body");
        if (!information.SequencePointsBlob.IsNil && !AgreesOnLocals(information.LocalSignature, body))
            body.Fail(0, "sequence points name other locals than the body does");
        CheckScopes(body);
        foreach (var handle in pdb.GetCustomDebugInformation(method))
            CheckStateMachine(body, pdb.GetCustomDebugInformation(handle));
    }

    // F# writes a whole token where the row number belongs; as an EntityHandle, it reads the same.
    static bool AgreesOnLocals(EntityHandle named, Body body) => named.IsNil || named == body.Block.LocalSignature;

    void CheckScopes(Body body)
    {
        var open = new Stack<int>();
        foreach (var scope in pdb.GetLocalScopes(body.Method).Select(pdb.GetLocalScope))
        {
            if (scope.Length == 0 || !body.IsBoundary(scope.StartOffset) || !body.IsBoundary(scope.EndOffset))
                body.Fail(scope.StartOffset, "scope is empty or does not cover whole instructions");
            while (open.Count > 0 && open.Peek() <= scope.StartOffset)
                open.Pop();
            if (open.Count > 0 && scope.EndOffset > open.Peek())
                body.Fail(scope.StartOffset, "scopes overlap without nesting");
            open.Push(scope.EndOffset);
            foreach (var local in scope.GetLocalVariables().Select(pdb.GetLocalVariable))
                if (local.Index >= body.LocalCount)
                    body.Fail(scope.StartOffset, $"variable {pdb.GetString(local.Name)} has no slot");
        }
    }

    void CheckStateMachine(Body body, CustomDebugInformation information)
    {
        var (kind, blob) = (pdb.GetGuid(information.Kind), pdb.GetBlobReader(information.Value));
        if (kind == DebugInformation.HoistedScopes)
            foreach (var (start, end) in DebugInformation.ReadHoistedScopes(blob))
                if (!body.IsBoundary(start) || !body.IsBoundary(end))
                    body.Fail(start, "hoisted scope does not cover whole instructions");
        if (kind != DebugInformation.AsyncStepping)
            return;
        var (handler, awaits) = DebugInformation.ReadAsyncStepping(blob);
        if (handler >= 0 && !body.Block.ExceptionRegions.Any(clause => clause.HandlerOffset == handler))
            body.Fail(handler, "async stepping names a catch handler that is not there");
        foreach (var step in awaits)
            if (!body.StartsInstruction(step.Yield) || !body.StartsInstruction(step.Resume)
                || step.Method != body.Method)
                body.Fail(step.Yield, "async step is not at an instruction of this method");
    }
}
