// The portable PDB: documents, lines, scopes, imports and custom debug information.
sealed partial class Description
{
    MetadataReader Pdb => image.Pdb;

    string DocumentName(DocumentHandle handle) => Pdb.GetString(Pdb.GetDocument(handle).Name);
    string PdbText(BlobHandle handle) => System.Text.Encoding.UTF8.GetString(Pdb.GetBlobBytes(handle));

    void DescribeSymbols()
    {
        Subject("symbols");
        Fact($"entry point {names.Of(Pdb.DebugMetadataHeader.EntryPoint)}");
        CustomInformation(EntityHandle.ModuleDefinition);
        foreach (var handle in Pdb.Documents)
        {
            var document = Pdb.GetDocument(handle);
            Subject($"document {DocumentName(handle)}");
            Fact($"{Pdb.GetGuid(document.Language)} {Convert.ToHexString(Pdb.GetBlobBytes(document.Hash))}");
            CustomInformation(handle);
        }
    }

    void DescribeMethodSymbols(MethodDefinitionHandle method)
    {
        var information = Pdb.GetMethodDebugInformation(method);
        foreach (var point in information.GetSequencePoints())
            Fact($"line {Place(point.Offset)} " + (point.IsHidden ? "hidden"
                : $"{DocumentName(point.Document)}:{point.StartLine}:{point.StartColumn}"
                    + $"-{point.EndLine}:{point.EndColumn}"));
        if (information.GetStateMachineKickoffMethod() is { IsNil: false } kickoff)
            Fact($"kickoff {names.Of(kickoff)}");
        foreach (var scope in Pdb.GetLocalScopes(method).Select(Pdb.GetLocalScope))
            DescribeScope(scope);
        CustomInformation(method);
    }

    void DescribeScope(LocalScope scope)
    {
        Fact($"scope {Place(scope.StartOffset)}..{Place(scope.EndOffset)}");
        foreach (var handle in scope.GetLocalVariables())
        {
            Fact($"variable {Pdb.GetString(Pdb.GetLocalVariable(handle).Name)} {Pdb.GetLocalVariable(handle).Index}");
            CustomInformation(handle);
        }
        foreach (var constant in scope.GetLocalConstants().Select(Pdb.GetLocalConstant))
            Fact($"local constant {Pdb.GetString(constant.Name)} {ConstantValue(constant.Signature)}");
        for (var imports = scope.ImportScope; !imports.IsNil; imports = Pdb.GetImportScope(imports).Parent)
            foreach (var import in Pdb.GetImportScope(imports).GetImports())
                Fact($"using {import.Kind} {PdbText(import.Alias)} "
                    + (import.Kind is ImportDefinitionKind.ImportType or ImportDefinitionKind.AliasType
                        ? names.Of(import.TargetType)
                        : PdbText(import.TargetNamespace)));
    }

    // A class's token comes before the value, an enum's after it.
    string ConstantValue(BlobHandle signature)
    {
        var blob = Pdb.GetBlobReader(signature);
        var code = blob.ReadSignatureTypeCode();
        string value = code switch
        {
            SignatureTypeCode.TypeHandle => names.Of(blob.ReadTypeHandle()),
            >= SignatureTypeCode.Boolean and <= SignatureTypeCode.UInt64 =>
                $"{blob.ReadConstant((ConstantTypeCode)code)} "
                    + (blob.RemainingBytes > 0 ? names.Of(blob.ReadTypeHandle()) : ""),
            _ => "",
        };
        return $"{code} {value} {Convert.ToHexString(blob.ReadBytes(blob.RemainingBytes))}".TrimEnd();
    }

    void CustomInformation(EntityHandle owner)
    {
        foreach (var information in Pdb.GetCustomDebugInformation(owner).Select(Pdb.GetCustomDebugInformation))
        {
            var (kind, blob) = (Pdb.GetGuid(information.Kind), Pdb.GetBlobReader(information.Value));
            if (kind == DebugInformation.SourceLink)
                Fact($"source link {PdbText(information.Value).ReplaceLineEndings(" ")}");
            else if (kind == DebugInformation.HoistedScopes)
                foreach (var (start, end) in DebugInformation.ReadHoistedScopes(blob))
                    Fact($"hoisted {Place(start)}..{Place(end)}");
            else if (kind == DebugInformation.AsyncStepping)
                DescribeAsyncStepping(blob);
            else
                Fact($"debug information {kind} {Digest(Pdb.GetBlobBytes(information.Value))}");
        }
    }

    void DescribeAsyncStepping(BlobReader blob)
    {
        var (handler, awaits) = DebugInformation.ReadAsyncStepping(blob);
        if (handler >= 0)
            Fact($"async catch {Place(handler)}");
        awaits.ForEach(step => Fact($"await {Place(step.Yield)} {Place(step.Resume)}"));
    }
}
