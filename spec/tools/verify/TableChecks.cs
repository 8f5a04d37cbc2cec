// Every cell of every table is in range, sorted tables are sorted, and every signature decodes.
using static TableSchema;

sealed class TableChecks(Verifier verifier)
{
    const int GuidSize = 16, NarrowLimit = 1 << 16;
    readonly MetadataReader metadata = verifier.Image.Metadata;

    public void Run()
    {
        foreach (var (table, columns) in Columns)
            if (metadata.GetTableRowCount(table) > 0)
                CheckTable(table, columns);
        foreach (var table in (TableIndex[])[TableIndex.Field, TableIndex.MethodDef, TableIndex.MemberRef,
                     TableIndex.StandAloneSig, TableIndex.TypeSpec, TableIndex.MethodSpec])
            for (int row = 1; row <= metadata.GetTableRowCount(table); row++)
                verifier.Guard(() => $"{table} row {row}", () =>
                    verifier.Names.Of(MetadataTokens.EntityHandle(table, row)));
        foreach (var property in metadata.PropertyDefinitions.Select(metadata.GetPropertyDefinition))
            verifier.Guard(() => metadata.GetString(property.Name), () => verifier.Names.Signature(property.Signature));
    }

    void CheckTable(TableIndex table, object[] columns)
    {
        int[] widths = [.. columns.Select(WidthOf)];
        if (widths.Sum() != metadata.GetTableRowSize(table))
        {
            verifier.Fail(table.ToString(), "indexes are not as wide as the final sizes call for");
            return;
        }
        var reader = verifier.Image.Pe.GetMetadata().GetReader();
        reader.Offset = metadata.GetTableMetadataOffset(table);
        uint[] cells = new uint[columns.Length], previous = new uint[columns.Length];
        for (int row = 1; row <= metadata.GetTableRowCount(table); row++, (cells, previous) = (previous, cells))
        {
            for (int column = 0; column < columns.Length; column++)
            {
                cells[column] = widths[column] == 2 ? reader.ReadUInt16() : reader.ReadUInt32();
                if (!InRange(columns[column], cells[column]))
                    verifier.Fail($"{table} row {row}", $"column {column} is out of range");
                if (columns[column] is Reference { IsList: true } && cells[column] < previous[column])
                    verifier.Fail($"{table} row {row}", $"list in column {column} starts before the previous row's");
            }
            if (SortKeys.TryGetValue(table, out int[] keys) && Precedes(cells, previous, keys))
                verifier.Fail($"{table} row {row}", "table is not sorted");
        }
    }

    static bool Precedes(uint[] cells, uint[] previous, int[] keys)
    {
        foreach (int key in keys)
            if (cells[key] != previous[key])
                return cells[key] < previous[key];
        return false;
    }

    int RowsOf(TableIndex? table) => table is { } known ? metadata.GetTableRowCount(known) : 0;

    int WidthOf(object column) => column switch
    {
        int width => width,
        HeapIndex heap => IsWide(heap) ? 4 : 2,
        _ => ((Reference)column).Tables.Max(RowsOf) < NarrowLimit >> ((Reference)column).TagBits ? 2 : 4,
    };

    // The reader keeps the header's width flags to itself, but these row sizes give them away.
    bool IsWide(HeapIndex heap) => heap switch
    {
        HeapIndex.String => metadata.GetTableRowSize(TableIndex.ModuleRef) == 4,
        HeapIndex.Blob => metadata.GetTableRowSize(TableIndex.TypeSpec) == 4,
        _ => metadata.GetTableRowSize(TableIndex.Module) - metadata.GetTableRowSize(TableIndex.ModuleRef) > 2 + 3 * 2,
    };

    bool InRange(object column, uint value) => column switch
    {
        HeapIndex.Guid => value <= metadata.GetHeapSize(HeapIndex.Guid) / GuidSize,
        HeapIndex heap => value == 0 || value < metadata.GetHeapSize(heap),
        Reference reference => InRange(reference, value & ((1u << reference.TagBits) - 1), value >> reference.TagBits),
        _ => true,
    };

    bool InRange(Reference reference, uint tag, uint row) => row == 0
        ? reference.Optional
        : tag < reference.Tables.Length && row <= RowsOf(reference.Tables[tag]) + (reference.IsList ? 1 : 0);
}
