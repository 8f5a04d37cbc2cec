// Finds where two assemblies, or two folders of them, differ in meaning.
static class Comparison
{
    public static IEnumerable<string> Differences(string first, string second, bool bodies)
    {
        if (!Directory.Exists(first))
            return OfFiles(first, second, bodies);
        var names = Inside(first).Union(Inside(second)).ToList();
        if (names.Count == 0)
            return ["no managed file to compare"];
        return names.AsParallel().AsOrdered()
            .SelectMany(name => OfFiles(Path.Combine(first, name), Path.Combine(second, name), bodies));

        static IEnumerable<string> Inside(string folder) =>
            Image.Find([folder]).Select(path => Path.GetRelativePath(folder, path));
    }

    static IEnumerable<string> OfFiles(string first, string second, bool bodies)
    {
        if (!File.Exists(first) || !File.Exists(second))
            return [$"{(File.Exists(first) ? second : first)}: missing"];
        var (ours, theirs) = (Description.Of(first, bodies), Description.Of(second, bodies));
        return
            from subject in ours.Keys.Union(theirs.Keys)
            let difference = FirstDifference(ours.GetValueOrDefault(subject), theirs.GetValueOrDefault(subject))
            where difference != null
            select $"{second}: {subject}: {difference}";
    }

    static string FirstDifference(List<string> ours, List<string> theirs)
    {
        if (ours == null || theirs == null)
            return ours == null ? "added" : "removed";
        for (int index = 0; index < Math.Max(ours.Count, theirs.Count); index++)
            if (ours.ElementAtOrDefault(index) != theirs.ElementAtOrDefault(index))
                return $"'{ours.ElementAtOrDefault(index)}' became '{theirs.ElementAtOrDefault(index)}'";
        return null;
    }
}
