// The totals that `inspect.lua --summary` must give.
static class Summary
{
    public static string Of(IEnumerable<string> paths)
    {
        long types = 0, methods = 0, bodies = 0, instructions = 0, regions = 0, blocks = 0;
        foreach (string path in paths)
        {
            using var image = new Image(path);
            types += image.Metadata.TypeDefinitions.Count;
            methods += image.Metadata.MethodDefinitions.Count;
            foreach (var handle in image.Metadata.MethodDefinitions)
            {
                if (image.BodyOf(image.Metadata.GetMethodDefinition(handle)) is not { } body)
                    continue;
                var code = Instruction.Decode(body);
                bodies++;
                instructions += code.Count;
                regions += body.ExceptionRegions.Length;
                blocks += CountBlocks(body, code);
            }
        }
        return $$"""
            {"types":{{types}},"methods":{{methods}},"bodies":{{bodies}},
             "instructions":{{instructions}},"regions":{{regions}},"blocks":{{blocks}}}
            """;
    }

    static int CountBlocks(MethodBodyBlock body, List<Instruction> code)
    {
        HashSet<int> starts = [0];
        foreach (var instruction in code)
            if (instruction.EndsBlock)
                starts.UnionWith([instruction.End, .. instruction.Targets]);
        foreach (var region in body.ExceptionRegions.SelectMany(Region.Of))
            starts.UnionWith([region.Start, region.End]);
        starts.Remove(body.GetILReader().Length);
        return starts.Count;
    }
}
