// Code that leaves one value on the stack, and conditions that branch on such values.
using static System.Reflection.Metadata.ILOpCode;
using Code = System.Reflection.Metadata.PrimitiveTypeCode;

sealed partial class RandomMethod
{
    static readonly long[] Edges =
    [
        -1, -2, 31, 32, 63, 64, 127, 128, -128, -129, 255, 256, 257, 32767, 32768, 65535, 65536, int.MaxValue,
        int.MinValue, uint.MaxValue, 1L << 32, long.MaxValue, long.MinValue,
    ];

    static readonly double[] Reals =
        [0, -0.0, 1, -1, 0.1, 0.5, 2.5, -2.5, 255.9, 16777217, 3e9, -3e9, 1e19, double.NaN, double.PositiveInfinity];

    static readonly ILOpCode[] TwoOperandBranches = [Beq, Bge, Bgt, Ble, Blt, Bne_un, Bge_un, Bgt_un, Ble_un, Blt_un];
    static readonly ILOpCode[] Trapping =
        [Div, Div_un, Rem, Rem_un, Add_ovf, Add_ovf_un, Sub_ovf, Sub_ovf_un, Mul_ovf, Mul_ovf_un];

    static readonly ILOpCode[] CheckedToInt32 =
    [
        Conv_ovf_i1, Conv_ovf_u1, Conv_ovf_i2, Conv_ovf_u2, Conv_ovf_i4, Conv_ovf_u4,
        Conv_ovf_i1_un, Conv_ovf_u1_un, Conv_ovf_i2_un, Conv_ovf_u2_un, Conv_ovf_i4_un, Conv_ovf_u4_un,
    ];

    static bool IsInteger(Code type) => type is Code.Int32 or Code.Int64;

    void Constant(Code type)
    {
        long integer = Chance(65) ? program.Random.Next(4) : Pick(Edges);
        switch (type)
        {
            case Code.Int32: Int((int)integer); break;
            case Code.Int64: IL.LoadConstantI8(integer); break;
            case Code.Single: IL.LoadConstantR4((float)Pick(Reals)); break;
            case Code.Double: IL.LoadConstantR8(Pick(Reals)); break;
            case Code.String when Chance(25): Op(Ldnull); break;
            default: IL.LoadString(program.Writer.Literal(Pick("", "a", "A", "ab"))); break;
        }
    }

    void Leaf(Code type, bool known)
    {
        var fitting = variables.FindAll(variable => OnStack(variable.Type) == type && (variable.Steady || !known));
        if (!known && type == Code.Int32 && Chance(10))
            Op(Ldsfld, program.Trace.Shared);
        else if (fitting.Count > 0 && Chance(known ? 45 : 80))
            Load(Pick(fitting));
        else
            Constant(type);
    }

    void Expression(Code type, int depth, bool known)
    {
        if (depth-- <= 0)
        {
            Leaf(type, known);
            return;
        }
        int numeric = type == Code.String ? 0 : 1;
        OneOf(
            (15, () => Leaf(type, known)),
            (25, () => CallCallee(type, depth, known)),
            (25 * numeric, () => Arithmetic(type, depth, known)),
            (14 * numeric, () => Conversion(type, depth, known)),
            (type == Code.Int32 ? 14 : 0, () => Comparison(depth, known)),
            (10, () => Choice(type, depth, known)),
            (4, () => Assignment(type, depth, known)),
            (3, () => { Expression(type, depth, known); SimpleStatement(); }),
            (3 * numeric, () => LoopWithValue(type, depth)),
            (known ? 0 : 8, () => { Expression(type, depth, false); Call(program.Trace.Note[type]); }));
    }

    void Operands(Code type, int depth, bool known)
    {
        Expression(type, depth, known);
        if (Chance(10))
            Op(Dup);
        else
            Expression(type, depth, known || Chance(50));
    }

    void CallCallee(Code type, int depth, bool known)
    {
        var fitting = program.Callees.FindAll(callee => OnStack(callee.Result) == type);
        if (fitting.Count == 0)
        {
            Leaf(type, known);
            return;
        }
        var callee = Pick(fitting);
        foreach (var parameter in callee.Parameters)
            Expression(OnStack(parameter), depth, known && Chance(75));
        Call(callee);
    }

    void Arithmetic(Code type, int depth, bool known) => OneOf(
        (55, () =>
        {
            Operands(type, depth, known);
            Op(IsInteger(type) ? Pick(Add, Sub, Mul, And, Or, Xor) : Pick(Add, Sub, Mul, Div, Rem));
        }),
        (12, () => { Expression(type, depth, known); Op(IsInteger(type) ? Pick(Neg, Not) : Neg); }),
        (IsInteger(type) ? 14 : 0, () => { Operands(type, depth, known); Op(Pick(Trapping)); }),
        (IsInteger(type) ? 18 : 0, () =>
        {
            Expression(type, depth, known);
            Expression(Code.Int32, depth, known);
            Op(Pick(Shl, Shr, Shr_un));
        }));

    void Conversion(Code type, int depth, bool known)
    {
        var from = Pick(Code.Int32, Code.Int32, Code.Int64, Code.Int64, Code.Single, Code.Double);
        Expression(from, depth, known);
        if (IsInteger(from) && Chance(12))
            Op(IsInteger(type) ? Pick(Conv_i, Conv_u) : Conv_r_un);
        Op(type switch
        {
            Code.Int32 when Chance(12) => Pick(CheckedToInt32),
            // What a real that does not fit a small type becomes differs even between the JIT's own tiers.
            Code.Int32 =>
                IsInteger(from) ? Pick(Conv_i1, Conv_u1, Conv_i2, Conv_u2, Conv_i4, Conv_u4) : Pick(Conv_i4, Conv_u4),
            Code.Int64 when Chance(12) => Pick(Conv_ovf_i8, Conv_ovf_u8, Conv_ovf_i8_un, Conv_ovf_u8_un),
            Code.Int64 => Pick(Conv_i8, Conv_u8),
            Code.Single => Conv_r4,
            _ => Conv_r8,
        });
    }

    void Comparison(int depth, bool known)
    {
        var type = AnyStackType();
        Operands(type, depth, known);
        if (type != Code.String)
            Op(Pick(Ceq, Cgt, Cgt_un, Clt, Clt_un));
        else if (Chance(25))
            Op(Ceq);
        else
            Op(ILOpCode.Call, Pick(program.Trace.TextEquality));
    }

    void Choice(Code type, int depth, bool known)
    {
        LabelHandle otherwise = IL.DefineLabel(), end = IL.DefineLabel();
        Condition(otherwise, depth, known && Chance(80));
        Expression(type, depth, known);
        IL.Branch(Br, end);
        IL.MarkLabel(otherwise);
        Expression(type, depth, known);
        IL.MarkLabel(end);
    }

    void Assignment(Code type, int depth, bool known)
    {
        Expression(type, depth, known);
        if (variables.FindAll(variable => OnStack(variable.Type) == type) is not { Count: > 0 } fitting)
            return;
        Op(Dup);
        Store(Pick(fitting));
    }

    // Folding the entry test can leave the head reached only from behind, with a value on the stack (III.1.7.5).
    void LoopWithValue(Code type, int depth)
    {
        var test = IL.DefineLabel();
        Expression(type, depth, true);
        if (Chance(70))
            Condition(test, depth, true);
        var head = Here();
        Expression(type, depth, Chance(50));
        Op(Add).IL.MarkLabel(test);
        Call(program.Trace.Tick).IL.Branch(Brtrue, head);
    }

    // Branches to the target, or else falls through.
    void Condition(LabelHandle target, int depth, bool known) => OneOf(
        (40, () =>
        {
            Expression(Pick(Code.Int32, Code.Int32, Code.Int32, Code.Int64, Code.String), depth, known);
            IL.Branch(Pick(Brtrue, Brfalse), target);
        }),
        (45, () =>
        {
            var type = AnyStackType();
            Operands(type, depth, known);
            IL.Branch(type == Code.String ? Pick(Beq, Bne_un) : Pick(TwoOperandBranches), target);
        }),
        (depth > 0 ? 15 : 0, () =>
        {
            var skip = IL.DefineLabel();
            Condition(Chance(50) ? skip : target, depth - 1, Chance(60));
            Condition(target, depth - 1, known);
            IL.MarkLabel(skip);
        }));
}
