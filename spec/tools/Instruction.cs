// One decoded IL instruction. What opcodes mean comes from System.Reflection.Emit.
using System.Reflection.Emit;

readonly record struct Instruction(int Offset, int End, OpCode OpCode, long Operand, int[] Targets)
{
    const int TwoBytePrefix = 0xFE;

    static readonly Dictionary<int, OpCode> Known = typeof(OpCodes).GetFields()
        .Select(field => (OpCode)field.GetValue(null))
        .Where(opcode => opcode.OpCodeType != OpCodeType.Nternal)
        .ToDictionary(opcode => (int)(ushort)opcode.Value);

    public ILOpCode Code => (ILOpCode)(ushort)OpCode.Value;
    public bool IsLeave => Code is ILOpCode.Leave or ILOpCode.Leave_s;
    public bool IsPrefix => OpCode.OpCodeType == OpCodeType.Prefix;
    public bool EndsBlock => !FallsThrough || OpCode.FlowControl == FlowControl.Cond_Branch;

    public bool FallsThrough =>
        Code != ILOpCode.Jmp
            && OpCode.FlowControl is not (FlowControl.Branch or FlowControl.Return or FlowControl.Throw);

    public bool HasToken => OpCode.OperandType is OperandType.InlineField or OperandType.InlineMethod
        or OperandType.InlineSig or OperandType.InlineString or OperandType.InlineTok or OperandType.InlineType;

    public int? Local => Code switch
    {
        >= ILOpCode.Ldloc_0 and <= ILOpCode.Ldloc_3 => Code - ILOpCode.Ldloc_0,
        >= ILOpCode.Stloc_0 and <= ILOpCode.Stloc_3 => Code - ILOpCode.Stloc_0,
        >= ILOpCode.Ldloc_s and <= ILOpCode.Stloc_s or >= ILOpCode.Ldloc and <= ILOpCode.Stloc => (int)Operand,
        _ => null,
    };

    public int? Argument => Code switch
    {
        >= ILOpCode.Ldarg_0 and <= ILOpCode.Ldarg_3 => Code - ILOpCode.Ldarg_0,
        >= ILOpCode.Ldarg_s and <= ILOpCode.Starg_s or >= ILOpCode.Ldarg and <= ILOpCode.Starg => (int)Operand,
        _ => null,
    };

    public static List<Instruction> Decode(MethodBodyBlock body)
    {
        var instructions = new List<Instruction>();
        for (var reader = body.GetILReader(); reader.RemainingBytes > 0;)
            instructions.Add(Read(ref reader));
        return instructions;
    }

    static Instruction Read(ref BlobReader reader)
    {
        int offset = reader.Offset, value = reader.ReadByte();
        if (value == TwoBytePrefix)
            value = value << 8 | reader.ReadByte();
        if (!Known.TryGetValue(value, out var opcode))
            throw new BadImageFormatException($"unknown opcode 0x{value:x} at IL_{offset:x4}");
        long operand = opcode.OperandType switch
        {
            OperandType.InlineNone => 0,
            OperandType.ShortInlineBrTarget or OperandType.ShortInlineI => reader.ReadSByte(),
            OperandType.ShortInlineVar => reader.ReadByte(),
            OperandType.InlineVar => reader.ReadUInt16(),
            OperandType.InlineI8 or OperandType.InlineR => reader.ReadInt64(),
            _ => reader.ReadInt32(),
        };
        int[] targets = opcode.OperandType switch
        {
            OperandType.InlineBrTarget or OperandType.ShortInlineBrTarget => [reader.Offset + (int)operand],
            OperandType.InlineSwitch => ReadSwitch(ref reader, operand),
            _ => [],
        };
        return new(offset, reader.Offset, opcode, operand, targets);
    }

    static int[] ReadSwitch(ref BlobReader reader, long count)
    {
        if (count < 0 || count * sizeof(int) > reader.RemainingBytes)
            throw new BadImageFormatException("switch runs past the body");
        var targets = new int[count];
        int end = reader.Offset + targets.Length * sizeof(int);
        for (int index = 0; index < targets.Length; index++)
            targets[index] = end + reader.ReadInt32();
        return targets;
    }
}
