// Writes a program of random cases. Each has small callees of its own, and Main runs it on a few inputs.
using static System.Reflection.Metadata.ILOpCode;
using Code = System.Reflection.Metadata.PrimitiveTypeCode;

sealed class RandomProgram(int seed, string name)
{
    const int CalleesPerCase = 5;

    static readonly (int, long, sbyte, ushort, double)[] Inputs =
    [
        (0, 0, 0, 0, 0), (1, -1, 2, 3, 0.5), (-7, 1L << 40, -128, 65535, double.NaN), (int.MaxValue, 2, 1, 1, -3),
    ];

    public Random Random { get; } = new(seed);
    public AssemblyWriter Writer { get; } = new(name);
    public Trace Trace { get; private set; }
    public List<Callee> Callees { get; } = [];

    public static int Write(int seed, int count, string path)
    {
        var program = new RandomProgram(seed, Path.GetFileNameWithoutExtension(path));
        program.Trace = new Trace(program.Writer);
        var cases = Enumerable.Range(0, count).Select(program.AddCase).ToList();
        program.Writer.Save(path, program.AddMain(cases));
        return 0;
    }

    public T Pick<T>(params IReadOnlyList<T> choices) => choices[Random.Next(choices.Count)];
    public bool Chance(int percent) => Random.Next(100) < percent;

    Callee AddCase(int index)
    {
        Callees.Clear();
        for (int number = 0; number < CalleesPerCase; number++)
            AddCallee($"Source{index}_{number}");
        Writer.BeginType($"Case{index}");
        var body = new RandomMethod(this, Code.Int64, Trace.CaseParameters);
        return Writer.AddMethod("Run", Code.Int64, Trace.CaseParameters, body.WriteCase());
    }

    // A type each, so that losing or moving any one static constructor shows in the trace.
    void AddCallee(string typeName)
    {
        Writer.BeginType(typeName);
        if (Chance(20))
            Writer.AddMethod(".cctor", Code.Void, [],
                new Emitter().Text(Writer.Literal(typeName)).Call(Trace.Note[Code.String]).Op(Pop, Ret));
        var result = Chance(40) ? Pick(Code.Boolean, Code.Int32) : Pick(RandomMethod.StorageTypes);
        Code[] parameters = [.. Enumerable.Range(0, Pick(0, 0, 1, 2)).Select(_ => Pick(RandomMethod.StorageTypes))];
        Callees.Add(Writer.AddMethod("Get", result, parameters,
            new RandomMethod(this, result, parameters).WriteCallee(),
            Chance(5) ? MethodImplAttributes.NoInlining : default));
    }

    Callee AddMain(List<Callee> cases)
    {
        Writer.BeginType("Program");
        var runAll = new Emitter();
        foreach (var (a, b, c, d, e) in Inputs)
        {
            runAll.Op(Ldarg_0, Ldarg_1).Int(a).IL.LoadConstantI8(b);
            runAll.Int(c).Int(d).IL.LoadConstantR8(e);
            runAll.Call(Trace.Run);
        }
        var runInputs = Writer.AddMethod("RunInputs", Code.Void, [Code.String, Code.IntPtr], runAll.Op(Ret));
        var main = new Emitter();
        foreach (var (index, method) in cases.Index())
            main.Text(Writer.Literal($"Case{index}: ")).Op(Ldftn, method.Handle).Call(runInputs);
        return Writer.AddMethod("Main", Code.Void, [], main.Op(Ret));
    }
}
