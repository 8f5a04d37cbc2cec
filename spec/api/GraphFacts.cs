// Prints who uses and overrides what in some assemblies, a fact a line, with each item as ASSEMBLY:TOKEN.
// Uses come from Mono.Cecil. Overrides, implementations and subtypes come from the runtime's own type loader.
// usage: FILE...
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
using Mono.Cecil;

static class GraphFacts
{
    const BindingFlags Declared = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance
        | BindingFlags.Static | BindingFlags.DeclaredOnly;

    static string Key(MemberReference item) => $"{item.Module.Assembly.Name.Name}:{item.MetadataToken.ToUInt32():x}";
    static string Key(MemberInfo item) => $"{item.Module.Assembly.GetName().Name}:{item.MetadataToken:x}";

    static void Main(string[] paths)
    {
        var facts = paths.SelectMany(Uses).Concat(paths.SelectMany(Relatives));
        Console.WriteLine(string.Join("\n", facts.Distinct()));
    }

    static IEnumerable<string> Uses(string path)
    {
        var resolver = new DefaultAssemblyResolver();
        resolver.AddSearchDirectory(Path.GetDirectoryName(path));
        resolver.AddSearchDirectory(RuntimeEnvironment.GetRuntimeDirectory());
        var module = ModuleDefinition.ReadModule(path, new ReaderParameters { AssemblyResolver = resolver });
        foreach (var method in module.GetTypes().SelectMany(type => type.Methods).Where(method => method.HasBody))
            foreach (var instruction in method.Body.Instructions)
            {
                if (instruction.Operand is not (MethodReference or FieldReference)) continue;
                var reference = (MemberReference)instruction.Operand;
                if (reference.DeclaringType.IsArray || reference.Resolve() is not MemberReference target) continue;
                string use = $"{Key(method)} {Key(target)} {instruction.Offset}", name = instruction.OpCode.Name;
                if (target is MethodReference) yield return "calls " + use;
                if (target is FieldReference && !name.StartsWith("st")) yield return "reads " + use;
                if (target is FieldReference && (name.StartsWith("st") || name.EndsWith("a"))) yield return "writes " + use;
            }
    }

    static IEnumerable<Type> Bases(Type type) => type.BaseType is { } parent ? Bases(parent).Append(parent) : [];

    static IEnumerable<string> Relatives(string path)
    {
        bool isFramework = path.StartsWith(RuntimeEnvironment.GetRuntimeDirectory());
        var assembly = isFramework ? Assembly.Load(Path.GetFileNameWithoutExtension(path)) : Assembly.LoadFrom(path);
        foreach (var type in assembly.GetTypes())
        {
            foreach (var ancestor in Bases(type).Concat(type.GetInterfaces()))
                yield return $"{(ancestor.IsInterface == type.IsInterface ? "derives" : "has")} {Key(type)} {Key(ancestor)}";
            if (type.IsInterface) continue;
            var inherited = Bases(type).SelectMany(parent => parent.GetMethods(Declared)).Where(other => other.IsVirtual)
                .ToLookup(other => other.GetBaseDefinition());
            foreach (var method in type.GetMethods(Declared).Where(method => method.IsVirtual))
                foreach (var other in inherited[method.GetBaseDefinition()])
                    yield return $"overrides {Key(method)} {Key(other)}";
            foreach (var map in type.GetInterfaces().Select(type.GetInterfaceMap))
                foreach (var (target, slot) in map.TargetMethods.Zip(map.InterfaceMethods))
                    if (target != null && Key(target) != Key(slot))
                        yield return $"overrides {Key(target)} {Key(slot)}";
        }
    }
}
