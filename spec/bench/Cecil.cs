// The yardstick: the same jobs done with Mono.Cecil, the way its users write them.
// usage: decode FOLDER | rewrite INPUT OUTPUT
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
        Console.WriteLine(Directory.GetFiles(args[1], "*.dll").Sum(CountInstructions));
    }

    static int CountInstructions(string path)
    {
        using var module = ModuleDefinition.ReadModule(path);
        return module.GetTypes().SelectMany(type => type.Methods).Where(method => method.HasBody)
            .Sum(method => method.Body.Instructions.Count);
    }
}
