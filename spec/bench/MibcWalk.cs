// Reads a MIBC file with System.Reflection.Metadata: every record's method by name, its weight, callees and probes.
// `walk FILE` prints totals. `dump FILE` prints a line for each group and record, for specs to compare with.
using System;
using System.Collections.Generic;
using System.Collections.Immutable;
using System.IO;
using System.IO.Compression;
using System.Linq;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;

record Probe(int Offset, int Kind, int Other, long[] Counts, string[] Handles);

class Record
{
    public string Method;
    public double Weight;
    public List<(string Method, long Weight)> Callees = new();
    public List<Probe> Probes = new();
}

// Each name is made once.
class Names(MetadataReader metadata) : ISignatureTypeProvider<string, object>
{
    readonly Dictionary<EntityHandle, string> known = new();

    public string Of(EntityHandle handle)
    {
        if (known.TryGetValue(handle, out var name)) return name;
        return known[handle] = handle.Kind switch
        {
            HandleKind.TypeReference => OfType(metadata.GetTypeReference((TypeReferenceHandle)handle)),
            HandleKind.TypeSpecification => metadata.GetTypeSpecification((TypeSpecificationHandle)handle).DecodeSignature(this, null),
            HandleKind.MemberReference => OfMethod(handle, ""),
            _ => OfInstance(metadata.GetMethodSpecification((MethodSpecificationHandle)handle)),
        };
    }

    string OfType(TypeReference type)
    {
        var (space, name) = (metadata.GetString(type.Namespace), metadata.GetString(type.Name));
        var outer = type.ResolutionScope.Kind == HandleKind.TypeReference ? Of(type.ResolutionScope) + "/" : "";
        return outer + (space == "" ? name : space + "." + name);
    }

    string OfInstance(MethodSpecification spec) => OfMethod(spec.Method, $"<{string.Join(",", spec.DecodeSignature(this, null))}>");

    string OfMethod(EntityHandle handle, string arguments)
    {
        var member = metadata.GetMemberReference((MemberReferenceHandle)handle);
        var parameters = string.Join(",", member.DecodeMethodSignature(this, null).ParameterTypes);
        return $"{Of(member.Parent)}::{metadata.GetString(member.Name)}{arguments}({parameters})";
    }

    public string GetPrimitiveType(PrimitiveTypeCode code) => "System." + code;
    public string GetTypeFromReference(MetadataReader _, TypeReferenceHandle handle, byte kind) => Of(handle);
    public string GetTypeFromSpecification(MetadataReader _, object context, TypeSpecificationHandle handle, byte kind) => Of(handle);
    public string GetTypeFromDefinition(MetadataReader _, TypeDefinitionHandle handle, byte kind) => throw new BadImageFormatException();
    public string GetGenericInstantiation(string type, ImmutableArray<string> arguments) => $"{type}<{string.Join(",", arguments)}>";
    public string GetSZArrayType(string element) => element + "[]";
    public string GetArrayType(string element, ArrayShape shape) => $"{element}[{new string(',', shape.Rank - 1)}]";
    public string GetPointerType(string element) => element + "*";
    public string GetByReferenceType(string element) => element + "&";
    public string GetPinnedType(string element) => element;
    public string GetModifiedType(string modifier, string type, bool isRequired) => type;
    public string GetGenericTypeParameter(object context, int index) => "!" + index;
    public string GetGenericMethodParameter(object context, int index) => "!!" + index;
    public string GetFunctionPointerType(MethodSignature<string> signature) =>
        $"delegate*<{string.Join(",", signature.ParameterTypes.Add(signature.ReturnType))}>";
}

class Walker(PEReader file, MetadataReader metadata, Names names)
{
    BlobReader code;

    ILOpCode Next { get { var copy = code; return copy.RemainingBytes > 0 ? (ILOpCode)copy.ReadByte() : ILOpCode.Ret; } }
    int Token() { code.ReadByte(); return code.ReadInt32(); }
    string Text() => metadata.GetUserString((UserStringHandle)MetadataTokens.Handle(Token()));
    string Handle() => names.Of(MetadataTokens.EntityHandle(Token()));
    void Enter(MethodDefinitionHandle method) => code = file.GetMethodBody(metadata.GetMethodDefinition(method).RelativeVirtualAddress).GetILReader();

    long Integer() => (ILOpCode)code.ReadByte() switch
    {
        ILOpCode.Ldc_i4_s => code.ReadSByte(),
        ILOpCode.Ldc_i4 => code.ReadInt32(),
        ILOpCode.Ldc_i8 => code.ReadInt64(),
        var small and >= ILOpCode.Ldc_i4_m1 and <= ILOpCode.Ldc_i4_8 => (int)small - (int)ILOpCode.Ldc_i4_0,
        var other => throw new BadImageFormatException($"{other} is no integer"),
    };

    double Real() => Next switch
    {
        ILOpCode.Ldc_r4 => BitConverter.Int32BitsToSingle(Token()),
        ILOpCode.Ldc_r8 => code.ReadByte() * 0 + code.ReadDouble(),
        _ => Integer(),
    };

    void ReadProbes(List<Probe> probes)
    {
        int offset = 0, kind = 0, count = 0, other = 0;
        while (Next != ILOpCode.Ldstr)
        {
            var fields = Integer();
            if ((fields & 1) != 0) offset = (int)Integer();
            if ((fields & 2) != 0) kind = (int)Integer();
            if ((fields & 4) != 0) count = (int)Integer();
            if ((fields & 8) != 0) other = (int)Integer();
            var type = kind & 0xF;
            var probe = new Probe(offset, kind, other, type is 1 or 2 ? new long[count] : [], type > 2 ? new string[count] : []);
            for (var i = 0; i < probe.Counts.Length; i++) probe.Counts[i] = Integer();
            for (var i = 0; i < probe.Handles.Length; i++) probe.Handles[i] = Next == ILOpCode.Ldtoken ? Handle() : Integer() == 0 ? null : "?";
            probes.Add(probe);
        }
    }

    Record ReadRecord()
    {
        var record = new Record { Method = Handle() };
        while (Next != ILOpCode.Pop)
        {
            switch (Next == ILOpCode.Ldstr ? Text() : null)
            {
                case null: Integer(); break;
                case "ExclusiveWeight": record.Weight = Real(); break;
                case "InstrumentationDataStart": ReadProbes(record.Probes); break;
                case "WeightedCallData":
                    for (var left = Integer(); left > 0; left--) record.Callees.Add((Handle(), Integer()));
                    break;
            }
        }
        code.ReadByte();
        return record;
    }

    public List<(string Name, List<Record> Records)> ReadGroups()
    {
        var methods = new List<(string, MethodDefinitionHandle)>();
        Enter(metadata.MethodDefinitions.Single(method => metadata.StringComparer.Equals(metadata.GetMethodDefinition(method).Name, "AssemblyDictionary")));
        for (; Next != ILOpCode.Ret; code.ReadByte()) methods.Add((Text(), (MethodDefinitionHandle)MetadataTokens.EntityHandle(Token())));
        var groups = new List<(string, List<Record>)>();
        foreach (var (name, method) in methods)
        {
            var records = new List<Record>();
            for (Enter(method); Next != ILOpCode.Ret;) records.Add(ReadRecord());
            groups.Add((name, records));
        }
        return groups;
    }
}

static class MibcWalk
{
    static Stream Open(string path)
    {
        var file = File.OpenRead(path);
        var isBare = file.ReadByte() == 'M';
        file.Position = 0;
        if (isBare) return file;
        var member = new MemoryStream();
        new ZipArchive(file).GetEntry(Path.GetFileName(path) + ".dll").Open().CopyTo(member);
        member.Position = 0;
        return member;
    }

    static string Describe(Record record) => string.Join("\t", [
        record.Method, record.Weight.ToString(System.Globalization.CultureInfo.InvariantCulture),
        .. record.Callees.Select(callee => $"calls {callee.Method} {callee.Weight}"),
        .. record.Probes.Select(probe => $"{probe.Kind:X} {probe.Offset} {probe.Other} {string.Join(";", probe.Counts)}{string.Join(";", probe.Handles.OfType<string>())}")]);

    static void Main(string[] arguments)
    {
        using var file = new PEReader(Open(arguments[1]));
        var metadata = file.GetMetadataReader();
        var groups = new Walker(file, metadata, new Names(metadata)).ReadGroups();
        using var output = new StreamWriter(Console.OpenStandardOutput());
        if (arguments[0] == "dump")
            foreach (var (name, records) in groups) output.WriteLine(string.Join("\n", ["group " + name, .. records.Select(Describe)]));
        var all = groups.SelectMany(group => group.Records).ToList();
        output.WriteLine($"{all.Count} methods, {all.Count(record => record.Probes.Count > 0)} with counts");
    }
}
