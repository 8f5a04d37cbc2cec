// One random method: its variables and overall shape. A "known" expression is built only from what a constant
// folder could work out, so that many branches fold.
using static System.Reflection.Metadata.ILOpCode;
using Code = System.Reflection.Metadata.PrimitiveTypeCode;

sealed partial class RandomMethod(RandomProgram program, Code result, Code[] parameters) : Emitter
{
    public static readonly Code[] StorageTypes =
    [
        Code.Int32, Code.Int32, Code.Int32, Code.UInt32, Code.Boolean, Code.SByte, Code.Byte, Code.Int16, Code.UInt16,
        Code.Char, Code.Int64, Code.UInt64, Code.Single, Code.Double, Code.String,
    ];

    // A steady variable is seldom stored to, so it often still holds a constant.
    sealed record Variable(int Index, bool IsArgument, Code Type, bool Steady);

    readonly List<Variable> variables = [];
    int budget;

    static Code OnStack(Code type) => type switch
    {
        Code.Int64 or Code.UInt64 => Code.Int64,
        Code.Single or Code.Double or Code.String => type,
        _ => Code.Int32,
    };

    T Pick<T>(params IReadOnlyList<T> choices) => program.Pick(choices);
    bool Chance(int percent) => program.Chance(percent);
    Code AnyStackType() =>
        Pick(Code.Int32, Code.Int32, Code.Int32, Code.Int64, Code.Int64, Code.Single, Code.Double, Code.String);

    // Runs one action, chosen by weight.
    void OneOf(params (int Weight, Action Write)[] choices)
    {
        int roll = program.Random.Next(choices.Sum(choice => choice.Weight));
        choices.First(choice => (roll -= choice.Weight) < 0).Write();
    }

    Variable AddLocal(Code type, bool steady)
    {
        Locals.Add(type);
        return new(Locals.Count - 1, false, type, steady);
    }

    void Load(Variable variable) => (variable.IsArgument ? IL.LoadArgument : (Action<int>)IL.LoadLocal)(variable.Index);
    void Store(Variable variable) =>
        (variable.IsArgument ? IL.StoreArgument : (Action<int>)IL.StoreLocal)(variable.Index);

    void LoadAddress(Variable variable) =>
        (variable.IsArgument ? IL.LoadArgumentAddress : (Action<int>)IL.LoadLocalAddress)(variable.Index);

    void Record(Code type) => Call(program.Trace.Note[OnStack(type)]).Op(Pop);

    public Emitter WriteCallee()
    {
        variables.AddRange(parameters.Select((type, index) => new Variable(index, true, type, true)));
        variables.Add(AddLocal(Code.Int32, true));
        if (Chance(25))
            SimpleStatement();
        if (Chance(30))
        {
            var otherwise = IL.DefineLabel();
            Condition(otherwise, 1, true);
            Expression(OnStack(result), 1, true);
            Op(Ret).IL.MarkLabel(otherwise);
        }
        Expression(OnStack(result), Pick(0, 0, 1, 2), Chance(90));
        return Op(Ret);
    }

    public Emitter WriteCase()
    {
        variables.AddRange(parameters.Select((type, index) => new Variable(index, true, type, false)));
        for (int count = program.Random.Next(3, 9); count > 0; count--)
            variables.Add(AddLocal(Pick(StorageTypes), Chance(60)));
        foreach (var variable in variables.Where(variable => !variable.IsArgument && Chance(70)))
        {
            StartStatement();
            Constant(OnStack(variable.Type));
            Store(variable);
        }
        budget = Pick(4, 10, 20, 40);
        var end = IL.DefineLabel();
        targets.Add(new(end, 0));
        while (budget > 0)
            Block(0);
        IL.MarkLabel(end);
        StartStatement();
        foreach (var variable in variables.Where(_ => Chance(50)))
        {
            Load(variable);
            Record(variable.Type);
        }
        Expression(Code.Int64, 1, false);
        return Op(Ret);
    }
}
