// Every operand names something that exists, and is of the kind that its opcode needs.
using System.Reflection.Emit;

static class OperandChecks
{
    const int UserStringTag = 0x70;

    // Returns whether the body is sound enough for the flow checks.
    public static bool Run(Body body)
    {
        if (body.Code.Count == 0)
            body.Fail(0, "empty body");
        if (!body.Block.LocalSignature.IsNil && !body.Verifier.Image.Has(body.Block.LocalSignature))
            throw new BadImageFormatException("the locals token is out of range");
        int locals = body.LocalCount, arguments = CallShape.Of(body.Metadata, body.Method).Arguments;
        foreach (var instruction in body.Code)
        {
            if (instruction.HasToken && !Fits(body, instruction.OpCode.OperandType, (int)instruction.Operand))
                body.Fail(instruction.Offset, $"bad token 0x{instruction.Operand:x8} for {instruction.OpCode}");
            if (instruction.Local >= locals)
                body.Fail(instruction.Offset, "no such local");
            if (instruction.Argument >= arguments)
                body.Fail(instruction.Offset, "no such argument");
            if (!instruction.Targets.All(body.StartsInstruction))
                body.Fail(instruction.Offset, "branch target is not an instruction");
            if (body.Verifier.Options.LongBranches && WouldFitShortForm(instruction))
                body.Fail(instruction.Offset, "branch is longer than it need be");
        }
        foreach (var clause in body.Block.ExceptionRegions)
            if (clause.Kind == ExceptionRegionKind.Catch
                && !Fits(body, OperandType.InlineType, MetadataTokens.GetToken(clause.CatchType)))
                body.Fail(clause.HandlerOffset, "bad token for the caught type");
        return !body.Failed;
    }

    static bool WouldFitShortForm(Instruction branch)
    {
        const int BytesSaved = 3;
        return branch.OpCode.OperandType == OperandType.InlineBrTarget
            && branch.Operand is >= sbyte.MinValue - BytesSaved and <= sbyte.MaxValue;
    }

    static bool Fits(Body body, OperandType type, int token)
    {
        var (table, row) = ((TableIndex)(token >>> 24), token & 0xFFFFFF);
        if (type == OperandType.InlineString)
            return (int)table == UserStringTag && row < body.Metadata.GetHeapSize(HeapIndex.UserString);
        if (table > TableIndex.GenericParamConstraint || row == 0 || row > body.Metadata.GetTableRowCount(table))
            return false;
        bool isType = table is TableIndex.TypeDef or TableIndex.TypeRef or TableIndex.TypeSpec;
        bool isField = table == TableIndex.Field || IsReferenceTo(MemberReferenceKind.Field);
        bool isMethod = table is TableIndex.MethodDef or TableIndex.MethodSpec
            || IsReferenceTo(MemberReferenceKind.Method);
        return type switch
        {
            OperandType.InlineType => isType,
            OperandType.InlineField => isField,
            OperandType.InlineMethod => isMethod,
            OperandType.InlineSig => table == TableIndex.StandAloneSig,
            _ => isType || isField || isMethod,
        };

        bool IsReferenceTo(MemberReferenceKind kind) => table == TableIndex.MemberRef
            && body.Metadata.GetMemberReference(MetadataTokens.MemberReferenceHandle(row)).GetKind() == kind;
    }
}
