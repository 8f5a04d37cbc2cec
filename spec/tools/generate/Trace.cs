// The part of a random program that records effects, bounds loops, and prints one line for each run of a case.
using System.Text;
using static System.Reflection.Metadata.ILOpCode;
using Code = System.Reflection.Metadata.PrimitiveTypeCode;

sealed class Trace
{
    const int BackwardBranchesPerRun = 12;
    public static readonly Code[] CaseParameters = [Code.Int32, Code.Int64, Code.SByte, Code.UInt16, Code.Double];

    readonly AssemblyWriter writer;
    readonly FieldDefinitionHandle log, fuel;

    public Trace(AssemblyWriter writer)
    {
        this.writer = writer;
        writer.BeginType("Trace");
        (log, fuel) = (writer.AddField("Log", typeof(StringBuilder)), writer.AddField("Fuel", typeof(int)));
        Shared = writer.AddField("Shared", typeof(int));
        Note = new[] { typeof(int), typeof(long), typeof(float), typeof(double), typeof(string) }
            .Select(AddNote).ToDictionary(callee => callee.Result);
        Tick = writer.AddMethod("Tick", Code.Boolean, [],
            new Emitter().Op(Ldsfld, fuel).Op(Ldc_i4_1, Sub, Dup).Op(Stsfld, fuel).Op(Ldc_i4_0, Cgt, Ret));
        Line = writer.AddMethod("Line", Code.Void, [Code.Int32],
            new Emitter().Op(Ldarg_0).Call(Note[Code.Int32]).Op(Pop, Ret));
        TextEquality = [.. new[] { "op_Equality", "op_Inequality" }
            .Select(name => Import(typeof(string), name, typeof(string), typeof(string)))];
        Failure = writer.Import(typeof(InvalidOperationException).GetConstructor([]));
        Run = AddRun();
    }

    // Records its argument and returns it.
    public Dictionary<Code, Callee> Note { get; }
    // True only so many times in a run; every backward branch asks it first.
    public Callee Tick { get; }
    // Takes the line that the call is on, so that a reader of the IL can check the PDB against it.
    public Callee Line { get; }
    // Takes a label, a pointer to a case, and the case's arguments.
    public Callee Run { get; }
    public FieldDefinitionHandle Shared { get; }
    public MemberReferenceHandle[] TextEquality { get; }
    public MemberReferenceHandle Failure { get; }

    MemberReferenceHandle Import(Type type, string name, params Type[] parameters) =>
        writer.Import(type.GetMethod(name, parameters));

    Callee AddNote(Type type)
    {
        var code = Enum.Parse<Code>(type.Name);
        return writer.AddMethod("Note", code, [code], new Emitter().Op(Ldsfld, log)
            .Op(Ldarg_0).Op(Callvirt, Import(typeof(StringBuilder), "Append", type))
            .Int(' ').Op(Callvirt, Import(typeof(StringBuilder), "Append", typeof(char))).Op(Pop, Ldarg_0, Ret));
    }

    Callee AddRun()
    {
        var code = new Emitter();
        var done = code.IL.DefineLabel();
        code.Op(Ldarg_0).Op(Newobj, writer.Import(typeof(StringBuilder).GetConstructor([typeof(string)])))
            .Op(Stsfld, log)
            .Int(BackwardBranchesPerRun).Op(Stsfld, fuel).Int(0).Op(Stsfld, Shared);
        var start = code.Here();
        for (int index = 0; index < CaseParameters.Length; index++)
            code.IL.LoadArgument(2 + index);
        code.Op(Ldarg_1).Op(Calli, writer.CallSite(Code.Int64, CaseParameters)).Call(Note[Code.Int64]).Op(Pop);
        code.IL.Branch(Leave_s, done);
        var handler = code.Here();
        code.Op(Callvirt, Import(typeof(object), "GetType")).Op(Callvirt, Import(typeof(object), "ToString"))
            .Call(Note[Code.String]).Op(Pop).IL.Branch(Leave_s, done);
        code.IL.MarkLabel(done);
        code.IL.ControlFlowBuilder.AddCatchRegion(start, handler, handler, done, writer.Import(typeof(Exception)));
        code.Op(Ldsfld, log).Op(ILOpCode.Call, Import(typeof(Console), "WriteLine", typeof(object))).Op(Ret);
        return writer.AddMethod("Run", Code.Void, [Code.String, Code.IntPtr, .. CaseParameters], code);
    }
}
