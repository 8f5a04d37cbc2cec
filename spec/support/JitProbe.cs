// Has the JIT of the runtime that it lies in compile the methods named on stdin, and answers each on a line of stdout.
// It is trimmed along with the program under test, so it uses as little of the framework as it can.
// A request is "ASSEMBLY TOKEN ARGUMENTS", where each generic argument is 'i' for int or 'o' for object.
using System;
using System.Diagnostics.CodeAnalysis;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static unsafe class JitProbe
{
    [DllImport("libc")] static extern int getchar();
    [DllImport("libc")] static extern nint write(int file, byte* bytes, nint count);

    static string ReadWord()
    {
        char* word = stackalloc char[256];
        int length = 0;
        for (int next; (next = getchar()) > ' ';)
            word[length++] = (char)next;
        return new string(word, 0, length);
    }

    // Unbuffered, so that the reader can tell which request killed the process.
    static void Answer(string text)
    {
        byte* line = stackalloc byte[text.Length + 1];
        for (int index = 0; index < text.Length; index++)
            line[index] = (byte)(text[index] is >= ' ' and <= '~' ? text[index] : ' ');
        line[text.Length] = (byte)'\n';
        write(1, line, text.Length + 1);
    }

    static Type[] Arguments(string kinds, int start, int count)
    {
        var arguments = new Type[count];
        for (int index = 0; index < count; index++)
            arguments[index] = kinds[start + index] == 'i' ? typeof(int) : typeof(object);
        return arguments;
    }

    [UnconditionalSuppressMessage("Trimming", "IL2026"), UnconditionalSuppressMessage("Trimming", "IL2055")]
    [UnconditionalSuppressMessage("Trimming", "IL2060")]
    static void Prepare(Module module, int token, string kinds)
    {
        var method = module.ResolveMethod(token);
        int ofType = method.DeclaringType?.GetGenericArguments().Length ?? 0;
        if (ofType > 0)
            method = MethodBase.GetMethodFromHandle(
                method.MethodHandle, method.DeclaringType.MakeGenericType(Arguments(kinds, 0, ofType)).TypeHandle);
        if (kinds.Length > ofType)
            method = ((MethodInfo)method).MakeGenericMethod(Arguments(kinds, ofType, kinds.Length - ofType));
        // PrepareMethod silently passes over a virtual method that has no entry point yet.
        method.MethodHandle.GetFunctionPointer();
        var handles = Array.ConvertAll(Arguments(kinds, 0, kinds.Length), type => type.TypeHandle);
        RuntimeHelpers.PrepareMethod(method.MethodHandle, handles);
    }

    static void Main()
    {
        string loaded = null;
        Module module = null;
        for (string assembly; (assembly = ReadWord()) != "";)
        {
            int token = int.Parse(ReadWord());
            string kinds = ReadWord();
            try
            {
                if (assembly != loaded)
                    module = Assembly.Load(assembly).ManifestModule;
                loaded = assembly;
                Prepare(module, token, kinds);
                Answer("ok");
            }
            catch (Exception error)
            {
                Answer(error.GetType().Name + ": " + error.Message);
            }
        }
    }
}
