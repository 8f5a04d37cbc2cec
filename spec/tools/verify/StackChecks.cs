// Stack depths, found in the single forward pass that ECMA-335 III.1.7.5 promises is enough.
using System.Reflection.Emit;

static class StackChecks
{
    public static void Run(Body body)
    {
        var depths = new Dictionary<int, int> { [0] = 0 };
        var assumedEmpty = new HashSet<int>();
        foreach (var region in body.Regions.Where(region => region.Role != RegionRole.Try))
            depths[region.Start] = region.Role == RegionRole.Finally ? 0 : 1;
        foreach (var instruction in body.Code)
        {
            if (depths.TryAdd(instruction.Offset, 0))
                assumedEmpty.Add(instruction.Offset);
            if (Step(body, instruction, depths[instruction.Offset], out int after) is { } problem)
            {
                body.Fail(instruction.Offset, problem);
                return;
            }
            int[] successors =
                instruction.FallsThrough ? [instruction.End, .. instruction.Targets] : instruction.Targets;
            foreach (int next in successors)
            {
                if (depths.TryAdd(next, after) || depths[next] == after)
                    continue;
                body.Fail(instruction.Offset, assumedEmpty.Contains(next)
                    ? $"backward branch brings values to IL_{next:x4}, which no earlier instruction reaches"
                    : $"stack depths {depths[next]} and {after} meet at IL_{next:x4}");
                return;
            }
        }
        foreach (var region in body.Regions.Where(region => region.Role == RegionRole.Try && depths[region.Start] > 0))
            body.Fail(region.Start, "try is entered with values on the stack");
    }

    static string Step(Body body, Instruction instruction, int before, out int after)
    {
        var (pops, pushes) = Effect(body, instruction);
        after = instruction.IsLeave ? 0 : before - pops + pushes;
        if (before < pops)
            return "stack underflow";
        if (Math.Max(before, after) > body.Block.MaxStack)
            return $"stack is deeper than maxstack {body.Block.MaxStack}";
        if (instruction.Code is ILOpCode.Ret or ILOpCode.Jmp or ILOpCode.Endfilter && after != 0)
            return $"values are left on the stack at {instruction.OpCode}";
        return null;
    }

    static (int Pops, int Pushes) Effect(Body body, Instruction instruction)
    {
        if (instruction.Code == ILOpCode.Ret)
            return (CallShape.Of(body.Metadata, body.Method).Returns && !IsAsyncWithoutResult(body) ? 1 : 0, 0);
        if (instruction.OpCode.StackBehaviourPop != StackBehaviour.Varpop)
            return (Counts[instruction.OpCode.StackBehaviourPop], Counts[instruction.OpCode.StackBehaviourPush]);
        var call = CallShape.Of(body.Metadata, MetadataTokens.EntityHandle((int)instruction.Operand));
        return instruction.Code == ILOpCode.Newobj
            ? (call.Arguments - 1, 1)
            : (call.Arguments + (instruction.Code == ILOpCode.Calli ? 1 : 0), call.Returns ? 1 : 0);
    }

    // The runtime makes the task of such a method, so `ret` takes nothing.
    static bool IsAsyncWithoutResult(Body body)
    {
        const int Async = 0x2000;
        var metadata = body.Metadata;
        var method = metadata.GetMethodDefinition(body.Method);
        var blob = metadata.GetBlobReader(method.Signature);
        if (blob.ReadSignatureHeader().IsGeneric)
            blob.ReadCompressedInteger();
        blob.ReadCompressedInteger();
        if (((int)method.ImplAttributes & Async) == 0 || blob.ReadSignatureTypeCode() != SignatureTypeCode.TypeHandle)
            return false;
        var type = blob.ReadTypeHandle();
        return metadata.GetString(type.Kind == HandleKind.TypeReference
            ? metadata.GetTypeReference((TypeReferenceHandle)type).Name
            : metadata.GetTypeDefinition((TypeDefinitionHandle)type).Name) is "Task" or "ValueTask";
    }

    // The names spell the counts out: Pop0, Popi, Popref_popi_pop1.
    static readonly Dictionary<StackBehaviour, int> Counts = Enum.GetValues<StackBehaviour>().ToDictionary(
        behaviour => behaviour,
        behaviour => behaviour.ToString().EndsWith('0') ? 0 : behaviour.ToString().Split('_').Length);
}
