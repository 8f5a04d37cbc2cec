// Programs that grow along one axis, for finding costs that grow faster than the input. Each prints a number.
// About half of each is dead: behind `Off`, or never named.
sealed class ScaledProgram
{
    const MethodAttributes Static = MethodAttributes.Public | MethodAttributes.Static;
    const MethodAttributes Override = MethodAttributes.Public | MethodAttributes.Virtual;
    const MethodAttributes NewSlot = Override | MethodAttributes.NewSlot;
    const MethodAttributes Abstract = NewSlot | MethodAttributes.Abstract;
    const TypeAttributes Interface = TypeAttributes.Interface | TypeAttributes.Abstract;

    readonly ClassWriter writer = new();
    readonly List<MethodDefinitionHandle> entries = [];
    readonly MethodDefinitionHandle off, unknown;

    ScaledProgram()
    {
        writer.BeginType("Settings");
        off = writer.AddMethod("Off", Static, [], Code(code => code.Int(0).Op(ILOpCode.Ret)));
        unknown = writer.AddMethod("Unknown", Static, [], Code(code =>
            code.Op(ILOpCode.Call, writer.ProcessorCount).Int(0).Op(ILOpCode.Cgt, ILOpCode.Ret)));
    }

    public static int Write(string shape, int size, string path)
    {
        var program = new ScaledProgram();
        Action<int> build = shape switch
        {
            "types" => program.ManyTypes,
            "method" => program.HugeMethod,
            "type" => program.HugeType,
            "chain" => program.CallChain,
            _ => throw new ArgumentException($"no such shape: {shape}"),
        };
        build(size);
        program.Save(path);
        return 0;
    }

    static Emitter Code(Action<Emitter> write, int capacity = 64)
    {
        var code = new Emitter(capacity);
        write(code);
        return code;
    }

    void If(Emitter code, MethodDefinitionHandle condition, Action then)
    {
        var after = code.IL.DefineLabel();
        code.Op(ILOpCode.Call, condition).IL.Branch(ILOpCode.Brfalse, after);
        then();
        code.IL.MarkLabel(after);
    }

    // Gives `value` if the program runs as it should, and holds a branch to fold.
    Emitter Guarded(int value) => Code(code =>
    {
        If(code, off, () => code.Text(writer.Literal($"dead {value}")).Op(ILOpCode.Throw));
        code.Int(value % 100).Op(ILOpCode.Ret);
    });

    // Adds a root that sums what `push` leaves on the stack for each item, in methods of an ordinary size.
    void Sum<T>(IEnumerable<T> items, Action<Emitter, T> push)
    {
        foreach (var batch in items.Chunk(50))
        {
            writer.BeginType($"Caller{entries.Count}");
            entries.Add(writer.AddMethod("Run", Static, [], Code(code =>
            {
                code.Int(0);
                foreach (var item in batch)
                {
                    push(code, item);
                    code.Op(ILOpCode.Add);
                }
                code.Op(ILOpCode.Ret);
            }, 4096)));
        }
    }

    // Every class overrides one shared slot, and implements one shared interface and one of its own.
    void ManyTypes(int count)
    {
        var shared = writer.BeginType("IShared", Interface);
        var sharedSlot = writer.AddMethod("Shared", Abstract, []);
        var root = writer.BeginType("Root");
        var (rootConstructor, slot) = (writer.AddConstructor(), writer.AddMethod("Slot", NewSlot, [], Guarded(0)));
        var calls = new List<(MethodDefinitionHandle Constructor, MethodDefinitionHandle Method)>();
        for (int index = 0; index < count; index++)
        {
            var own = writer.BeginType($"IOwn{index}", Interface);
            var ownSlot = writer.AddMethod("Own", Abstract, []);
            writer.BeginType($"Class{index}", default, root, [shared, own]);
            var constructor = writer.AddConstructor(rootConstructor);
            writer.AddMethod("Slot", Override, [], Guarded(index));
            writer.AddMethod("Shared", NewSlot, [], Guarded(index));
            writer.AddMethod("Own", NewSlot, [], Guarded(index));
            writer.AddField("unused");
            if (index % 2 == 0)
                calls.AddRange((constructor, slot), (constructor, sharedSlot), (constructor, ownSlot));
        }
        Sum(calls, (code, call) => code.Op(ILOpCode.Newobj, call.Constructor).Op(ILOpCode.Callvirt, call.Method));
    }

    // A loop around `count` steps. Each has a local, a branch that folds and one that does not; some have a handler.
    void HugeMethod(int count)
    {
        const int LocalLimit = 60000;
        writer.BeginType("Huge");
        var dead = writer.AddMethod("Dead", Static, [], Guarded(1));
        entries.Add(writer.AddMethod("Run", Static, [], Code(code =>
        {
            code.Locals.AddRange(Enumerable.Repeat(PrimitiveTypeCode.Int32, Math.Min(count, LocalLimit) + 1));
            var top = code.Here();
            for (int step = 0; step < count; step++)
            {
                int local = 1 + step % LocalLimit;
                code.Int(step % 7).IL.StoreLocal(local);
                If(code, off, () => code.Op(ILOpCode.Call, dead).IL.StoreLocal(local));
                If(code, unknown, () => Accumulate(code, local));
                if (step % 16 == 0)
                    Protected(code, () => If(code, off, () => code.Op(ILOpCode.Call, dead).Op(ILOpCode.Pop)));
                if (step % 64 == 0)
                    code.Text(writer.Literal("Settings")).Op(ILOpCode.Call, writer.TypeByName).Op(ILOpCode.Pop);
            }
            code.Op(ILOpCode.Call, unknown).IL.Branch(ILOpCode.Brfalse, top);
            code.Op(ILOpCode.Ldloc_0, ILOpCode.Ret);
        }, count * 64 + 4096)));
    }

    static void Accumulate(Emitter code, int local)
    {
        code.Op(ILOpCode.Ldloc_0).IL.LoadLocal(local);
        code.Op(ILOpCode.Add, ILOpCode.Stloc_0);
    }

    static void Protected(Emitter code, Action body)
    {
        LabelHandle start = code.Here(), end = code.IL.DefineLabel();
        body();
        code.IL.Branch(ILOpCode.Leave, end);
        var handler = code.Here();
        code.Op(ILOpCode.Endfinally).IL.MarkLabel(end);
        code.IL.ControlFlowBuilder.AddFinallyRegion(start, handler, handler, end);
    }

    // Eight parameters, whose types spell the number in base 6.
    static PrimitiveTypeCode[] Overload(int number)
    {
        var parameters = new PrimitiveTypeCode[8];
        for (int index = 0; index < parameters.Length; index++, number /= 6)
            parameters[index] = PrimitiveTypeCode.SByte + (byte)(number % 6);
        return parameters;
    }

    // One class with `count` each of fields, overloads of one name, overrides and interface methods. Half of its
    // virtual methods are overloads too, and calls name their targets by reference, as another assembly's would.
    void HugeType(int count)
    {
        var indexes = Enumerable.Range(0, count).ToList();
        (string Name, PrimitiveTypeCode[] Parameters) Slot(string name, int index) =>
            index % 4 < 2 ? (name, Overload(index)) : (name + index, []);
        void AddSlots(string name, MethodAttributes attributes) => indexes.ForEach(index => writer.AddMethod(
            Slot(name, index).Name, attributes, Slot(name, index).Parameters,
            attributes == Abstract ? null : Guarded(index)));

        var wide = writer.BeginType("IWide", Interface);
        AddSlots("Face", Abstract);
        var root = writer.BeginType("Root");
        var rootConstructor = writer.AddConstructor();
        AddSlots("Slot", NewSlot);
        var huge = writer.BeginType("Huge", default, root, [wide]);
        var constructor = writer.AddConstructor(rootConstructor);
        AddSlots("Slot", Override);
        AddSlots("Face", NewSlot);
        indexes.ForEach(index => writer.AddMethod("Over", MethodAttributes.Public, Overload(index), Guarded(index)));
        indexes.ForEach(index => writer.AddField($"field{index}"));

        void Call(Emitter code, TypeDefinitionHandle owner, (string Name, PrimitiveTypeCode[] Parameters) method)
        {
            code.Op(ILOpCode.Newobj, constructor).Op([.. method.Parameters.Select(_ => ILOpCode.Ldc_i4_0)]);
            code.Op(ILOpCode.Callvirt, writer.MethodReference(owner, method.Name, method.Parameters));
        }
        Sum(indexes.Where(index => index % 2 == 0), (code, index) =>
        {
            Call(code, wide, Slot("Face", index));
            Call(code, root, Slot("Slot", index));
            Call(code, huge, ("Over", Overload(index)));
            code.Op(ILOpCode.Ldsfld, writer.FieldReference(huge, $"field{index}"));
            code.Op(ILOpCode.Add, ILOpCode.Add, ILOpCode.Add);
        });
    }

    // Two chains, callers first: the result of one is constant from end to end, and the other does work at each link.
    void CallChain(int length)
    {
        foreach (bool isConstant in new[] { true, false })
        {
            entries.Add(writer.MethodAhead(0));
            for (int link = 0; link < length; link++)
            {
                if (link % 100 == 0)
                    writer.BeginType($"Chain{entries.Count}_{link}");
                var next = link + 1 < length ? writer.MethodAhead(1) : off;
                writer.AddMethod($"Link{link}", Static, [], Code(code =>
                {
                    If(code, off, () => code.Text(writer.Literal($"dead {link}")).Op(ILOpCode.Throw));
                    code.Op(ILOpCode.Call, next);
                    if (!isConstant)
                        code.Op(ILOpCode.Call, unknown).Op(ILOpCode.Add);
                    code.Op(ILOpCode.Ret);
                }));
            }
        }
    }

    void Save(string path)
    {
        writer.BeginType("Program");
        writer.Save(path, writer.AddMethod("Main", Static, [], Code(code =>
        {
            code.Int(0);
            entries.ForEach(entry => code.Op(ILOpCode.Call, entry).Op(ILOpCode.Add));
            code.Op(ILOpCode.Call, writer.WriteLine).Int(0).Op(ILOpCode.Ret);
        }, entries.Count * 8 + 64)));
    }
}
