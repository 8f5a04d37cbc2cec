// Has the real JIT compile every non-generic method of an assembly, without running it.
using System.Runtime.CompilerServices;
using System.Runtime.Loader;

static class Jit
{
    // Prefers the assembly's neighbours to the framework that this tool runs on.
    sealed class FolderContext(string folder) : AssemblyLoadContext
    {
        protected override Assembly Load(AssemblyName name)
        {
            string path = Path.Combine(folder, name.Name + ".dll");
            return name.Name != "System.Private.CoreLib" && File.Exists(path) ? LoadFromAssemblyPath(path) : null;
        }
    }

    public static IEnumerable<string> Failures(string path)
    {
        path = Path.GetFullPath(path);
        using var image = new Image(path);
        Module module = null;
        var context = new FolderContext(Path.GetDirectoryName(path));
        if (Attempt(() => module = context.LoadFromAssemblyPath(path).ManifestModule) is { } loadFailure)
            return [$"{path}: {loadFailure}"];
        var failures = new List<string>();
        foreach (var handle in image.Metadata.MethodDefinitions)
        {
            var method = image.Metadata.GetMethodDefinition(handle);
            if (method.RelativeVirtualAddress == 0 || method.GetGenericParameters().Count > 0
                || image.Metadata.GetTypeDefinition(method.GetDeclaringType()).GetGenericParameters().Count > 0)
                continue;
            int token = MetadataTokens.GetToken(handle);
            if (Attempt(() => Prepare(module.ModuleHandle.ResolveMethodHandle(token))) is { } failure)
                failures.Add($"{path}: {new Names(image.Metadata).Of(handle)}: {failure}");
        }
        return failures;
    }

    static void Prepare(RuntimeMethodHandle method)
    {
        // PrepareMethod silently passes over a virtual method that has no entry point yet.
        method.GetFunctionPointer();
        RuntimeHelpers.PrepareMethod(method);
    }

    static string Attempt(Action action)
    {
        try
        {
            action();
            return null;
        }
        catch (Exception error)
        {
            return $"{error.GetType().Name}: {error.Message.ReplaceLineEndings(" ")}";
        }
    }
}
