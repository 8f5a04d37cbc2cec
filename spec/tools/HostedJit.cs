// Has a trimmed self-contained program's own runtime compile all its methods, through spec/support/JitProbe.cs.
// A method that is refused counts only if the untrimmed program's method of that name is accepted.
using System.Diagnostics;
using System.Text.RegularExpressions;

static class HostedJit
{
    const string Probe = "jitprobe.dll", Accepted = "ok";

    sealed record Method(string File, int Token, string Arguments);

    public static int Check(string original, string trimmed, string[] only)
    {
        var methods = Directory.GetFiles(trimmed, "*.dll").Order()
            .Where(path => only.Length == 0 || only.Contains(Path.GetFileName(path))).SelectMany(MethodsOf).ToList();
        var refused = Compile(trimmed, methods).Where(each => each.Answer != Accepted).ToList();
        var faults = refused.GroupBy(each => each.Method.File).AsParallel().AsOrdered()
            .SelectMany(group => Faults(original, trimmed, group.Key, [.. group])).ToList();
        faults.ForEach(Console.WriteLine);
        Console.WriteLine($"{methods.Count - refused.Count} methods compiled, "
            + $"{refused.Count - faults.Count} refused as before, {faults.Count} newly refused");
        return faults.Count == 0 && refused.Count < methods.Count / 2 ? 0 : 1;
    }

    static List<string> Faults(
        string original, string trimmed, string file, List<(Method Method, string Answer)> refused)
    {
        using Image before = new(Path.Combine(original, file)), after = new(Path.Combine(trimmed, file));
        Names namesBefore = new(before.Metadata), namesAfter = new(after.Metadata);
        var wanted = refused.ToLookup(each => NameOf(namesAfter, each.Method), each => each.Answer);
        var namesakes = MethodsOf(before.Path).Where(method => wanted.Contains(NameOf(namesBefore, method))).ToList();
        var excused = Run(original, namesakes).Where(each => each.Answer != Accepted)
            .Select(each => NameOf(namesBefore, each.Method)).ToHashSet();
        return [.. wanted.Where(each => !excused.Contains(each.Key))
            .Select(each => $"{file}: {each.Key}: {each.First()}")];
    }

    static readonly Regex Scope = new(@"\[[A-Za-z][^\]]*\]");

    // Without the assemblies of its types, since trimming points references past facades.
    static string NameOf(Names names, Method method) =>
        Scope.Replace(names.Of(MetadataTokens.EntityHandle(method.Token)), "");

    static IEnumerable<Method> MethodsOf(string path)
    {
        using var image = new Image(path);
        var metadata = image.Metadata;
        foreach (var handle in metadata.MethodDefinitions)
        {
            var method = metadata.GetMethodDefinition(handle);
            if (method.RelativeVirtualAddress == 0)
                continue;
            var arguments = metadata.GetTypeDefinition(method.GetDeclaringType()).GetGenericParameters()
                .Concat(method.GetGenericParameters()).Select(each => ArgumentFor(metadata.GetGenericParameter(each)));
            yield return new(Path.GetFileName(path), MetadataTokens.GetToken(handle), string.Concat(arguments));
        }
    }

    // Of the two, int meets far more constraints.
    static char ArgumentFor(GenericParameter parameter) =>
        parameter.GetConstraints().Count > 0
        && !parameter.Attributes.HasFlag(GenericParameterAttributes.ReferenceTypeConstraint) ? 'i' : 'o';

    static IEnumerable<(Method Method, string Answer)> Compile(string folder, List<Method> methods) =>
        methods.Chunk(methods.Count / Environment.ProcessorCount + 1).ToList().AsParallel().AsOrdered()
            .SelectMany(share => Run(folder, [.. share]));

    // A method that kills the probe is refused, and a new probe takes the rest.
    static List<(Method Method, string Answer)> Run(string folder, List<Method> methods)
    {
        const int CrashLimit = 50;
        var answers = new List<string>();
        for (int crashes = 0; answers.Count < methods.Count; crashes++)
        {
            answers.AddRange(Ask(folder, methods[answers.Count..], out string complaint));
            if (answers.Count < methods.Count)
                answers.Add("crash: " + complaint);
            if (crashes == CrashLimit)
                throw new InvalidOperationException($"the probe keeps dying in {folder}: {complaint}");
        }
        return [.. methods.Zip(answers)];
    }

    static string[] Ask(string folder, List<Method> methods, out string complaint)
    {
        string requests = Path.GetTempFileName();
        File.WriteAllLines(requests, methods.Select(
            method => $"{Path.GetFileNameWithoutExtension(method.File)} {method.Token} {method.Arguments}"));
        string[] words = ["-c", "exec dotnet \"$0\" <\"$1\"", Path.Combine(folder, Probe), requests];
        using var probe = Process.Start(new ProcessStartInfo("sh", words)
        {
            RedirectStandardOutput = true,
            RedirectStandardError = true,
            Environment = { ["DOTNET_ReadyToRun"] = "0" },
        });
        var errors = probe.StandardError.ReadToEndAsync();
        string answers = probe.StandardOutput.ReadToEnd();
        probe.WaitForExit();
        File.Delete(requests);
        complaint = string.Concat(errors.Result.ReplaceLineEndings(" ").Take(300));
        return answers.Split('\n', StringSplitOptions.RemoveEmptyEntries);
    }
}
