// One range of an exception clause: its try, its filter or its handler.
enum RegionRole { Try, Filter, Catch, Finally }

readonly record struct Region(RegionRole Role, int Start, int End, ExceptionRegion Clause)
{
    public bool Holds(int offset) => Start <= offset && offset < End;
    public bool Holds(Region other) => Start <= other.Start && other.End <= End;
    public override string ToString() => $"{Role.ToString().ToLowerInvariant()} IL_{Start:x4}..IL_{End:x4}";

    public static IEnumerable<Region> Of(ExceptionRegion clause)
    {
        yield return new(RegionRole.Try, clause.TryOffset, clause.TryOffset + clause.TryLength, clause);
        if (clause.Kind == ExceptionRegionKind.Filter)
            yield return new(RegionRole.Filter, clause.FilterOffset, clause.HandlerOffset, clause);
        var role = clause.Kind is ExceptionRegionKind.Catch or ExceptionRegionKind.Filter
            ? RegionRole.Catch
            : RegionRole.Finally;
        yield return new(role, clause.HandlerOffset, clause.HandlerOffset + clause.HandlerLength, clause);
    }
}
