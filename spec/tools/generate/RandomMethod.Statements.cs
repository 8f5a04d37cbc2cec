// Code that starts and ends with an empty stack: structured flow, and jumps to any label in sight.
using static System.Reflection.Metadata.ILOpCode;
using Code = System.Reflection.Metadata.PrimitiveTypeCode;

sealed partial class RandomMethod
{
    const int NestingLimit = 4;

    // Regions counts the exception regions around the label.
    sealed record Target(LabelHandle Label, int Regions)
    {
        public bool IsBehind { get; set; }
    }

    readonly List<Target> targets = [];
    int lastTargetOffset = -1;

    void Condition(LabelHandle target) => Condition(target, Pick(0, 1, 1, 2), Chance(60));

    void Block(int nesting)
    {
        var labels = Enumerable.Range(0, program.Random.Next(1, 4))
            .Select(_ => Chance(35) ? new Target(IL.DefineLabel(), regions) : null).ToList();
        targets.AddRange(labels.OfType<Target>());
        foreach (var target in labels)
        {
            if (target != null)
            {
                IL.MarkLabel(target.Label);
                (target.IsBehind, lastTargetOffset) = (true, IL.Offset);
            }
            Statement(nesting + 1);
        }
        targets.RemoveAll(labels.Contains);
    }

    void Statement(int nesting)
    {
        StartStatement();
        int compound = budget-- > 0 && nesting <= NestingLimit ? 1 : 0;
        OneOf(
            (36, SimpleStatement),
            (8, () => Int(Statements.Count).Call(program.Trace.Line)),
            (12, Jump),
            (regions > 0 ? 7 : 1, Fail),
            (regions == 0 ? 1 : 0, () => Sometimes(() => { Expression(Code.Int64, 1, false); Op(Ret); })),
            (24 * compound, () => If(nesting)),
            (7 * compound, () => Loop(nesting)),
            (7 * compound, () => Switch(nesting)),
            (inFilter ? 0 : 16 * compound, () => Try(nesting)));
    }

    // Safe with values waiting on the stack.
    void SimpleStatement()
    {
        var variable = Pick(variables);
        var type = AnyStackType();
        OneOf(
            (25, () => { Int(100 + IL.Offset); Record(Code.Int32); }),
            (25, () => { Expression(type, Pick(0, 1, 2), Chance(50)); Record(type); }),
            (4, () => { Expression(type, 1, Chance(70)); Op(Pop); }),
            (4, () => { Leaf(Code.Int32, false); Op(Stsfld, program.Trace.Shared); }),
            (variable.Steady ? 14 : 35, () =>
            {
                Expression(OnStack(variable.Type), Pick(0, 1, 2), Chance(65));
                Store(variable);
            }),
            (variable.Type is Code.Int32 or Code.UInt32 ? 8 : 0, () =>
            {
                LoadAddress(variable);
                Expression(Code.Int32, 1, true);
                Op(Pick(Stind_i4, Stind_i1));
            }));
    }

    void Sometimes(Action write)
    {
        var skip = IL.DefineLabel();
        if (Chance(85))
            Condition(skip);
        write();
        IL.MarkLabel(skip);
    }

    void Jump()
    {
        if (targets.FindAll(target => target.Regions >= sealedRegions) is not { Count: > 0 } inSight)
        {
            Op(Nop);
            return;
        }
        var (target, skip) = (Pick(inSight), IL.DefineLabel());
        if (target.IsBehind)
            Call(program.Trace.Tick).IL.Branch(Brfalse, skip);
        if (target.Regions == regions && Chance(60))
            Condition(target.Label);
        else
            Sometimes(() => IL.Branch(target.Regions == regions ? Br : Leave, target.Label));
        IL.MarkLabel(skip);
    }

    void If(int nesting)
    {
        LabelHandle otherwise = IL.DefineLabel(), end = IL.DefineLabel();
        Condition(otherwise);
        Block(nesting);
        bool hasElse = Chance(50);
        if (hasElse)
            IL.Branch(Br, end);
        IL.MarkLabel(otherwise);
        if (hasElse)
            Block(nesting);
        IL.MarkLabel(end);
    }

    void Loop(int nesting)
    {
        LabelHandle test = IL.DefineLabel(), end = IL.DefineLabel();
        if (Chance(50))
            IL.Branch(Br, test);
        var head = Here();
        lastTargetOffset = IL.Offset;
        Block(nesting);
        IL.MarkLabel(test);
        Call(program.Trace.Tick).IL.Branch(Brfalse, end);
        Condition(head);
        IL.MarkLabel(end);
    }

    void Switch(int nesting)
    {
        var end = IL.DefineLabel();
        var arms = Enumerable.Range(0, program.Random.Next(1, 4)).Select(_ => IL.DefineLabel()).ToList();
        Expression(Code.Int32, Pick(0, 1, 2), Chance(60));
        if (Chance(40))
            Int(Pick(1, 3)).Op(Pick(Sub, And));
        int count = program.Random.Next(1, 6);
        var table = IL.Switch(count);
        while (count-- > 0)
            table.Branch(Pick([end, .. arms]));
        foreach (var arm in arms)
        {
            if (Chance(75))
                IL.Branch(Br, end);
            IL.MarkLabel(arm);
            Block(nesting);
        }
        IL.MarkLabel(end);
    }
}
