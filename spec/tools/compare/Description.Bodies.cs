// Method bodies. Places are instruction numbers, and short forms are spelled as long ones.
using System.Text.RegularExpressions;

sealed partial class Description
{
    static readonly Dictionary<ILOpCode, string> LongNames = typeof(System.Reflection.Emit.OpCodes).GetFields()
        .Select(field => (System.Reflection.Emit.OpCode)field.GetValue(null))
        .ToDictionary(opcode => (ILOpCode)(ushort)opcode.Value, opcode =>
            Regex.Replace(opcode.Name, @"\.(s|m?\d)$", ""));

    int[] offsets;

    string Place(int offset)
    {
        int index = Array.BinarySearch(offsets, offset);
        return index >= 0 ? $"@{index}" : $"@{~index - 1}+";
    }

    void DescribeBody(MethodDefinitionHandle method, MethodBodyBlock body)
    {
        var code = Instruction.Decode(body);
        offsets = [.. code.Select(instruction => instruction.Offset), body.GetILReader().Length];
        if (!body.LocalSignature.IsNil)
            Fact($"locals {names.Of(body.LocalSignature)}");
        if (!body.LocalSignature.IsNil || code.Any(instruction => instruction.Code == ILOpCode.Localloc))
            Fact($"zeroed {body.LocalVariablesInitialized}");
        foreach (var instruction in code)
            Fact($"{Place(instruction.Offset)} {LongNames[instruction.Code]} {Operand(instruction)}".TrimEnd());
        foreach (var clause in body.ExceptionRegions)
        {
            var ranges = Region.Of(clause).Select(region => $"{Place(region.Start)}..{Place(region.End)}");
            Fact($"region {clause.Kind} {string.Join(" ", ranges)} {names.Of(clause.CatchType)}");
        }
        if (image.Pdb?.MethodDebugInformation.Count > 0)
            DescribeMethodSymbols(method);
    }

    string Operand(Instruction instruction) => instruction switch
    {
        { Code: ILOpCode.Ldstr } =>
            Quote(metadata.GetUserString(MetadataTokens.UserStringHandle((int)instruction.Operand))),
        { HasToken: true } => names.Of(MetadataTokens.EntityHandle((int)instruction.Operand)),
        { Targets.Length: > 0 } => string.Join(" ", instruction.Targets.Select(Place)),
        { Code: >= ILOpCode.Ldc_i4_m1 and <= ILOpCode.Ldc_i4_8 } => $"{(int)instruction.Code - (int)ILOpCode.Ldc_i4_0}",
        { OpCode.OperandType: System.Reflection.Emit.OperandType.InlineNone } =>
            $"{instruction.Local ?? instruction.Argument}",
        _ => $"{instruction.Operand}",
    };

    static string Quote(string text) => $"\"{string.Concat(text.Select(Escape))}\"";
    static string Escape(char unit) => unit is >= ' ' and <= '~' and not '\\' ? $"{unit}" : $"\\u{(int)unit:x4}";
}
