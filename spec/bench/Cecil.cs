// The yardstick: the same jobs done with Mono.Cecil, the way its users write them.
// usage: decode FOLDER | rewrite INPUT OUTPUT | callers FOLDER TYPE METHOD
using System;
using System.IO;
using System.Linq;
using Mono.Cecil;

static class Program
{
    static void Main(string[] args)
    {
        if (args[0] == "rewrite")
        {
            using var module = ModuleDefinition.ReadModule(args[1]);
            // Cecil refuses to write a ReadyToRun image until it is marked IL-only, as ILLink marks it.
            module.Attributes = (module.Attributes | ModuleAttributes.ILOnly) & ~ModuleAttributes.ILLibrary;
            module.Architecture = TargetArchitecture.I386;
            module.Write(args[2]);
            return;
        }
        var paths = Directory.GetFiles(args[1], "*.dll");
        Console.WriteLine(paths.Sum(path => args[0] == "callers" ? CountCallers(path, args[2], args[3]) : CountInstructions(path)));
    }

    // By names alone, which spares Cecil the work of resolving references.
    static int CountCallers(string path, string owner, string name)
    {
        using var module = ModuleDefinition.ReadModule(path);
        return module.GetTypes().SelectMany(type => type.Methods).Count(method => method.HasBody &&
            method.Body.Instructions.Any(instruction =>
                instruction.Operand is MethodReference callee && callee.Name == name && callee.DeclaringType.FullName == owner));
    }

    static int CountInstructions(string path)
    {
        using var module = ModuleDefinition.ReadModule(path);
        return module.GetTypes().SelectMany(type => type.Methods).Where(method => method.HasBody)
            .Sum(method => method.Body.Instructions.Count);
    }
}
