// Control enters and leaves regions only as ECMA-335 I.12.4.2.8 allows, and never runs off the end.
static class FlowChecks
{
    public static void Run(Body body)
    {
        if (body.Code[^1].FallsThrough)
        {
            body.Fail(body.Code[^1].Offset, "falls off the end");
            return;
        }
        foreach (var instruction in body.Code)
        {
            if (instruction.FallsThrough)
                CheckEdge(body, instruction, instruction.End, "falls");
            foreach (int target in instruction.Targets)
                CheckEdge(body, instruction, target, "branches");
            if (!IsInPlace(body, instruction))
                body.Fail(instruction.Offset, $"{instruction.OpCode} is not allowed here");
        }
        if (body.Verifier.Options.Unreachable)
            ReportUnreachable(body);
    }

    static void CheckEdge(Body body, Instruction from, int to, string verb)
    {
        foreach (var region in body.Regions)
        {
            bool wasIn = region.Holds(from.Offset), isIn = region.Holds(to);
            if (wasIn && !isIn && !(from.IsLeave && region.Role is RegionRole.Try or RegionRole.Catch))
                body.Fail(from.Offset, $"{verb} out of {region}");
            if (isIn && !wasIn
                && !(region.Role == RegionRole.Try && (to == region.Start || Retries(body, from, region))))
                body.Fail(from.Offset, $"{verb} into {region}");
        }
    }

    // A catch may leave to anywhere in its own try.
    static bool Retries(Body body, Instruction from, Region target) => from.IsLeave && body.Regions.Any(
        region => region.Role == RegionRole.Catch && region.Holds(from.Offset)
            && region.Clause.TryOffset == target.Start && region.Clause.TryLength == target.End - target.Start);

    static bool IsInPlace(Body body, Instruction instruction)
    {
        if (instruction.FallsThrough)
            return true;
        var around = body.Regions.Where(region => region.Holds(instruction.Offset))
            .OrderBy(region => region.End - region.Start).ToList();
        return instruction.Code switch
        {
            ILOpCode.Ret or ILOpCode.Jmp => around.Count == 0,
            ILOpCode.Endfinally => around is [{ Role: RegionRole.Finally }, ..],
            ILOpCode.Endfilter => around is [{ Role: RegionRole.Filter } filter, ..] && filter.End == instruction.End,
            ILOpCode.Rethrow => around.Find(region => region.Role != RegionRole.Try).Role == RegionRole.Catch,
            _ => true,
        };
    }

    static void ReportUnreachable(Body body)
    {
        var reached = new HashSet<int>();
        var pending = new Stack<int>([0]);
        while (pending.TryPop(out int offset))
        {
            if (!reached.Add(offset))
                continue;
            var instruction = body.Code[body.IndexAt(offset)];
            var handlers = body.Regions
                .Where(region => region.Role != RegionRole.Try && region.Clause.TryOffset == offset);
            foreach (int next in instruction.Targets.Concat(handlers.Select(region => region.Start)))
                pending.Push(next);
            if (instruction.FallsThrough)
                pending.Push(instruction.End);
        }
        var run = new List<Instruction>();
        foreach (var instruction in body.Code)
        {
            if (!reached.Contains(instruction.Offset))
                run.Add(instruction);
            if (run.Count == 0 || !(instruction.End == body.Size || reached.Contains(instruction.End)))
                continue;
            // A live filter keeps a value and its endfilter even when no path leads there.
            if (run is not [_, { Code: ILOpCode.Endfilter }])
                body.Fail(run[0].Offset, "unreachable code");
            run.Clear();
        }
    }
}
