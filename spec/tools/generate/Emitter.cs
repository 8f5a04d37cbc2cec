// The instructions, locals and statement offsets of one method being written.
// ControlFlowBuilder garbles branches at the seams between chunks, so a body must fit in `capacity` bytes.
class Emitter(int capacity = 1 << 15)
{
    public InstructionEncoder IL { get; } = new(new BlobBuilder(capacity), new ControlFlowBuilder());
    public List<PrimitiveTypeCode> Locals { get; } = [];
    public List<int> Statements { get; } = [];

    public Emitter Op(params ILOpCode[] codes)
    {
        foreach (var code in codes)
            IL.OpCode(code);
        return this;
    }

    public Emitter Op(ILOpCode code, EntityHandle operand)
    {
        IL.OpCode(code);
        IL.Token(operand);
        return this;
    }

    public Emitter Int(int value)
    {
        IL.LoadConstantI4(value);
        return this;
    }

    public Emitter Text(UserStringHandle literal)
    {
        IL.LoadString(literal);
        return this;
    }

    public Emitter Call(Callee callee) => Op(ILOpCode.Call, callee.Handle);

    public LabelHandle Here()
    {
        var label = IL.DefineLabel();
        IL.MarkLabel(label);
        return label;
    }

    public void StartStatement()
    {
        if (Statements.Count == 0 || Statements[^1] != IL.Offset)
            Statements.Add(IL.Offset);
    }
}
