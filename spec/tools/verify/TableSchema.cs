// The columns of each metadata table (ECMA-335 II.22, II.24.2.6), for reading rows that the reader hides or mends.
using static System.Reflection.Metadata.Ecma335.TableIndex;

static class TableSchema
{
    // A reference to a row of one of several tables. An optional one may be nil; a list may point just past the end.
    public sealed record Reference(TableIndex?[] Tables, bool Optional = false, bool IsList = false)
    {
        public int TagBits => int.Log2(Tables.Length * 2 - 1);
    }

    static Reference To(params TableIndex?[] tables) => new(tables);
    static Reference ListOf(TableIndex table) => new([table], IsList: true);
    static Reference Optional(Reference reference) => reference with { Optional = true };

    const HeapIndex Name = HeapIndex.String, Blob = HeapIndex.Blob, Id = HeapIndex.Guid;

    static readonly Reference AnyType = To(TypeDef, TypeRef, TypeSpec), AnyMethod = To(MethodDef, MemberRef),
        Implementation = To(TableIndex.File, AssemblyRef, TableIndex.ExportedType),
        Attributed = To(MethodDef, Field, TypeRef, TypeDef, Param, InterfaceImpl, MemberRef, TableIndex.Module,
            DeclSecurity, Property, Event, StandAloneSig, ModuleRef, TypeSpec, TableIndex.Assembly, AssemblyRef,
            TableIndex.File, TableIndex.ExportedType, TableIndex.ManifestResource, GenericParam,
            TableIndex.GenericParamConstraint, MethodSpec);

    // A column is a width in bytes, a heap or a Reference.
    public static readonly Dictionary<TableIndex, object[]> Columns = new()
    {
        [TableIndex.Module] = [2, Name, Id, Id, Id],
        [TypeRef] = [Optional(To(TableIndex.Module, ModuleRef, AssemblyRef, TypeRef)), Name, Name],
        [TypeDef] = [4, Name, Name, Optional(AnyType), ListOf(Field), ListOf(MethodDef)],
        [FieldPtr] = [To(Field)],
        [Field] = [2, Name, Blob],
        [MethodPtr] = [To(MethodDef)],
        [MethodDef] = [4, 2, 2, Name, Blob, ListOf(Param)],
        [ParamPtr] = [To(Param)],
        [Param] = [2, 2, Name],
        [InterfaceImpl] = [To(TypeDef), AnyType],
        [MemberRef] = [To(TypeDef, TypeRef, ModuleRef, MethodDef, TypeSpec), Name, Blob],
        [TableIndex.Constant] = [2, To(Field, Param, Property), Blob],
        [TableIndex.CustomAttribute] = [Attributed, To(null, null, MethodDef, MemberRef, null), Blob],
        [FieldMarshal] = [To(Field, Param), Blob],
        [DeclSecurity] = [2, To(TypeDef, MethodDef, TableIndex.Assembly), Blob],
        [ClassLayout] = [2, 4, To(TypeDef)],
        [FieldLayout] = [4, To(Field)],
        [StandAloneSig] = [Blob],
        [EventMap] = [To(TypeDef), ListOf(Event)],
        [EventPtr] = [To(Event)],
        [Event] = [2, Name, Optional(AnyType)],
        [PropertyMap] = [To(TypeDef), ListOf(Property)],
        [PropertyPtr] = [To(Property)],
        [Property] = [2, Name, Blob],
        [MethodSemantics] = [2, To(MethodDef), To(Event, Property)],
        [MethodImpl] = [To(TypeDef), AnyMethod, AnyMethod],
        [ModuleRef] = [Name],
        [TypeSpec] = [Blob],
        [ImplMap] = [2, To(Field, MethodDef), Name, To(ModuleRef)],
        [FieldRva] = [4, To(Field)],
        [TableIndex.Assembly] = [4, 2, 2, 2, 2, 4, Blob, Name, Name],
        [AssemblyRef] = [2, 2, 2, 2, 4, Blob, Name, Name, Blob],
        [TableIndex.File] = [4, Name, Blob],
        [TableIndex.ExportedType] = [4, 4, Name, Name, Implementation],
        [TableIndex.ManifestResource] = [4, 4, Name, Optional(Implementation)],
        [NestedClass] = [To(TypeDef), To(TypeDef)],
        [GenericParam] = [2, 2, To(TypeDef, MethodDef), Name],
        [MethodSpec] = [AnyMethod, Blob],
        [GenericParamConstraint] = [To(GenericParam), AnyType],
    };

    // The columns that each sorted table is ordered by, most significant first.
    public static readonly Dictionary<TableIndex, int[]> SortKeys = new()
    {
        [InterfaceImpl] = [0], [TableIndex.Constant] = [1], [TableIndex.CustomAttribute] = [0], [FieldMarshal] = [0],
        [DeclSecurity] = [1], [ClassLayout] = [2], [FieldLayout] = [1], [MethodSemantics] = [2], [MethodImpl] = [0],
        [ImplMap] = [1], [FieldRva] = [1], [NestedClass] = [0], [GenericParam] = [2, 0], [GenericParamConstraint] = [0],
    };
}
