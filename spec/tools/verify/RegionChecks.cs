// Exception regions cover whole instructions, nest properly, and are listed inner first (ECMA-335 I.12.4.2).
static class RegionChecks
{
    // Returns whether the body is sound enough for the flow checks.
    public static bool Run(Body body)
    {
        foreach (var region in body.Regions)
        {
            if (region.Start >= region.End || !body.StartsInstruction(region.Start) || !body.IsBoundary(region.End))
                body.Fail(region.Start, $"{region} is empty or does not cover whole instructions");
            else if (region.Role == RegionRole.Filter
                && body.Code[body.IndexAt(region.End) - 1].Code != ILOpCode.Endfilter)
                body.Fail(region.Start, "filter does not end in endfilter");
        }
        var clauses = body.Block.ExceptionRegions.Select(clause => Region.Of(clause).ToArray()).ToArray();
        for (int index = 0; index < clauses.Length; index++)
        {
            if (clauses[index].Skip(1).Any(handler => Overlap(handler, clauses[index][0])))
                body.Fail(clauses[index][0].Start, "a handler overlaps its own try");
            foreach (var later in clauses[(index + 1)..])
                CheckPair(body, clauses[index], later);
        }
        return !body.Failed;
    }

    static bool Overlap(Region first, Region second) => first.Start < second.End && second.Start < first.End;

    static void CheckPair(Body body, Region[] earlier, Region[] later)
    {
        bool sameTry = earlier[0].Holds(later[0]) && later[0].Holds(earlier[0]);
        var (ours, theirs) = sameTry ? (earlier[1..], later[1..]) : (earlier, later);
        if (!ours.Any(one => theirs.Any(other => Overlap(one, other))))
            return;
        if (later.FirstOrDefault(outer => earlier.All(outer.Holds)) is { End: > 0 } holder)
        {
            if (holder.Role == RegionRole.Filter)
                body.Fail(earlier[0].Start, "a try lies inside a filter");
        }
        else if (earlier.Any(outer => later.All(outer.Holds)))
            body.Fail(later[0].Start, $"inner {later[0]} is listed after its outer region");
        else
            body.Fail(later[0].Start, $"{earlier[0]} and {later[0]} overlap without nesting");
    }
}
