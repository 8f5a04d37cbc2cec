// A decoded method body under verification.
sealed class Body
{
    readonly Dictionary<int, int> indexes = [];

    public Body(Verifier verifier, MethodDefinitionHandle method, MethodBodyBlock block)
    {
        (Verifier, Method, Block) = (verifier, method, block);
        Code = Instruction.Decode(block);
        Regions = [.. block.ExceptionRegions.SelectMany(Region.Of)];
        foreach (var instruction in Code)
            indexes[instruction.Offset] = indexes.Count;
    }

    public Verifier Verifier { get; }
    public MethodDefinitionHandle Method { get; }
    public MethodBodyBlock Block { get; }
    public List<Instruction> Code { get; }
    public Region[] Regions { get; }
    public bool Failed { get; private set; }
    public MetadataReader Metadata => Verifier.Image.Metadata;
    public int Size => Block.GetILReader().Length;

    public int LocalCount
    {
        get
        {
            if (Block.LocalSignature.IsNil)
                return 0;
            var blob = Metadata.GetBlobReader(Metadata.GetStandaloneSignature(Block.LocalSignature).Signature);
            return blob.ReadSignatureHeader().Kind == SignatureKind.LocalVariables
                ? blob.ReadCompressedInteger()
                : throw new BadImageFormatException("the locals token names another kind of signature");
        }
    }

    public int IndexAt(int offset) => indexes[offset];

    // A prefix and its instruction are one unit.
    public bool StartsInstruction(int offset) =>
        indexes.TryGetValue(offset, out int index) && (index == 0 || !Code[index - 1].IsPrefix);

    public bool IsBoundary(int offset) => offset == Size || StartsInstruction(offset);

    public void Fail(int offset, string what)
    {
        Failed = true;
        Verifier.Fail($"{Verifier.Names.Of(Method)} IL_{offset:x4}", what);
    }
}
