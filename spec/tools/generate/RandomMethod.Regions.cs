// Try statements with every kind of handler, and the throws that reach them.
using static System.Reflection.Metadata.ILOpCode;
using Code = System.Reflection.Metadata.PrimitiveTypeCode;

sealed partial class RandomMethod
{
    // How many regions surround the code being written, and how many of those, from the outside, `leave` can't exit.
    int regions, sealedRegions;
    bool inFilter, inCatch;

    void Fail() => Sometimes(() =>
    {
        if (inCatch && Chance(40))
            Op(Rethrow);
        else if (Chance(20))
            Op(Ldnull, Throw);
        else
            Op(Newobj, program.Trace.Failure).Op(Throw);
    });

    void Inside(RegionRole role, Action write)
    {
        var outside = (regions, sealedRegions, inFilter, inCatch);
        regions++;
        if (role is RegionRole.Finally or RegionRole.Filter)
            sealedRegions = regions;
        (inFilter, inCatch) = (role == RegionRole.Filter, role == RegionRole.Catch);
        write();
        (regions, sealedRegions, inFilter, inCatch) = outside;
    }

    void Try(int nesting)
    {
        if (lastTargetOffset == IL.Offset)
            SeparateFromLabel();
        LabelHandle start = Here(), after = IL.DefineLabel();
        Inside(RegionRole.Try, () => Block(nesting));
        IL.Branch(Leave, after);
        var end = Here();
        if (Chance(40))
            FinallyOrFault(nesting, start, end);
        else
            Enumerable.Range(0, Pick(1, 1, 2)).Select(_ => Catch(nesting, start, end, after)).ToList()
                .ForEach(addClause => addClause());
        IL.MarkLabel(after);
    }

    // A leave to a try's first instruction stays inside the try, and one to a label just before it does not.
    // What keeps the two apart here is only something that a folder would like to remove.
    void SeparateFromLabel()
    {
        if (Chance(50))
        {
            Op(Nop);
            return;
        }
        var skip = IL.DefineLabel();
        Int(0).IL.Branch(Brfalse_s, skip);
        Int(-1);
        Record(Code.Int32);
        IL.MarkLabel(skip);
    }

    void FinallyOrFault(int nesting, LabelHandle start, LabelHandle handler)
    {
        Inside(RegionRole.Finally, () => Block(nesting));
        Op(Endfinally);
        if (Chance(70))
            IL.ControlFlowBuilder.AddFinallyRegion(start, handler, handler, Here());
        else
            IL.ControlFlowBuilder.AddFaultRegion(start, handler, handler, Here());
    }

    // Returns what lists the clause, which must wait until the regions inside its siblings are listed.
    Action Catch(int nesting, LabelHandle start, LabelHandle end, LabelHandle after)
    {
        LabelHandle? filter = Chance(45) ? Here() : null;
        if (filter != null)
            Inside(RegionRole.Filter, () => Filter(nesting));
        var handler = Here();
        Op(Pop);
        Inside(RegionRole.Catch, () => Block(nesting));
        IL.Branch(Leave, after);
        var handlerEnd = Here();
        var caught = program.Writer.Import(
            Pick(typeof(Exception), typeof(Exception), typeof(ArithmeticException), typeof(InvalidOperationException)));
        return filter is { } filterStart
            ? () => IL.ControlFlowBuilder.AddFilterRegion(start, end, handler, handlerEnd, filterStart)
            : () => IL.ControlFlowBuilder.AddCatchRegion(start, end, handler, handlerEnd, caught);
    }

    void Filter(int nesting)
    {
        Op(Pop);
        if (Chance(60))
            Block(nesting);
        Comparison(1, Chance(60));
        Op(Endfilter);
    }
}
