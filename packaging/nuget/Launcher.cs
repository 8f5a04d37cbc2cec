// The .NET tool `pgolua`: starts the program for this platform, which lies beside it under programs/.
// It is compiled against .NET Standard, which every SDK has, and keeps to calls that load little.
using System;
using System.ComponentModel;
using System.Diagnostics;
using System.IO;
using System.Runtime.InteropServices;
using System.Text;

static class Launcher
{
    const int CannotRun = 126;

    static int Main(string[] arguments)
    {
        bool isWindows = RuntimeInformation.IsOSPlatform(OSPlatform.Windows);
        string system = isWindows ? "win"
            : RuntimeInformation.IsOSPlatform(OSPlatform.Linux) ? "linux"
            : RuntimeInformation.IsOSPlatform(OSPlatform.OSX) ? "osx"
            : RuntimeInformation.OSDescription.Split(' ')[0].ToLowerInvariant();
        Architecture machine = RuntimeInformation.OSArchitecture;
        // An enum's ToString takes milliseconds at its first call.
        string platform = system + "-" + (machine == Architecture.X64 ? "x64" : machine.ToString().ToLowerInvariant());
        string programs = Path.Combine(AppContext.BaseDirectory, "programs");
        string program = Path.Combine(programs, platform, isWindows ? "pgolua.exe" : "pgolua");
        if (!File.Exists(program)) return RefusePlatform(platform, programs);
        return isWindows ? Windows.Run(program, arguments) : Linux.Become(program, arguments.Length);
    }

    static int RefusePlatform(string platform, string programs)
    {
        string[] others = Array.ConvertAll(Directory.GetDirectories(programs), Path.GetFileName);
        Array.Sort(others, StringComparer.Ordinal);
        return Fail($"this package has no program for {platform}, only for {string.Join(", ", others)}");
    }

    static int Fail(string problem)
    {
        Console.Error.WriteLine("pgolua: " + problem);
        return CannotRun;
    }

    static int FailToStart(string program, int error) => Fail($"{program}: cannot be run: {new Win32Exception(error).Message}");

    // The program takes this process over, and with it the streams, the signals and the exit code.
    static unsafe class Linux
    {
        const int EACCES = 13, SIGPIPE = 13, MFD_CLOEXEC = 1, StartTimeField = 22;

        [DllImport("libc", SetLastError = true)] static extern int execv(string path, byte** words);
        [DllImport("libc", SetLastError = true)] static extern int memfd_create(string name, int flags);
        [DllImport("libc")] static extern IntPtr signal(int number, IntPtr handler);

        public static int Become(string program, int count)
        {
            // The arguments as the kernel has them, since a file's name need not be UTF-8.
            byte[] line = File.ReadAllBytes("/proc/self/cmdline"), name = Encoding.UTF8.GetBytes(program + "\0");
            fixed (byte* start = line, first = name)
            fixed (byte** words = new byte*[count + 2])
            {
                words[0] = first;
                for (int at = line.Length - 1; count > 0; at--)
                {
                    if (line[at - 1] == 0) words[count--] = start + at;
                }
                RemoveDiagnosticsFiles();
                signal(SIGPIPE, IntPtr.Zero); // the runtime ignores it, which the program would inherit
                execv(program, words);
                // NuGet may have unpacked it without the right to run, in a folder that is not ours to change.
                if (Marshal.GetLastWin32Error() == EACCES) RunFromMemory(program, words);
                return FailToStart(program, Marshal.GetLastWin32Error());
            }
        }

        static void RunFromMemory(string program, byte** words)
        {
            int copy = memfd_create("pgolua", MFD_CLOEXEC);
            if (copy < 0) return;
            string path = "/proc/self/fd/" + copy;
            File.WriteAllBytes(path, File.ReadAllBytes(program));
            execv(path, words);
        }

        [DllImport("libc")] static extern int unlink(string path);

        // The runtime makes these in the temporary folder, and would remove them only when it shuts down.
        static void RemoveDiagnosticsFiles()
        {
            string status = Encoding.UTF8.GetString(File.ReadAllBytes("/proc/self/stat"));
            string[] fromSecondField = status.Substring(status.LastIndexOf(')')).Split(' ');
            string key = status.Substring(0, status.IndexOf(' ')) + "-" + fromSecondField[StartTimeField - 2];
            unlink(Path.GetTempPath() + "dotnet-diagnostic-" + key + "-socket");
            unlink(Path.GetTempPath() + "clr-debug-pipe-" + key + "-in");
            unlink(Path.GetTempPath() + "clr-debug-pipe-" + key + "-out");
        }
    }

    // The program shares the console, so it gets Ctrl-C too, and decides what that means.
    static class Windows
    {
        public static int Run(string program, string[] arguments)
        {
            Console.CancelKeyPress += (_, press) => press.Cancel = true;
            var start = new ProcessStartInfo(program, string.Join(" ", Array.ConvertAll(arguments, Quote)));
            try
            {
                using Process child = Process.Start(start);
                child.WaitForExit();
                return child.ExitCode;
            }
            catch (Win32Exception problem)
            {
                return FailToStart(program, problem.NativeErrorCode);
            }
        }

        // Backslashes are doubled only before a quote, the closing one included.
        static string Quote(string word)
        {
            var quoted = new StringBuilder("\"");
            int backslashes = 0;
            foreach (char each in word)
            {
                quoted.Append('\\', each == '"' ? backslashes + 1 : 0).Append(each);
                backslashes = each == '\\' ? backslashes + 1 : 0;
            }
            return quoted.Append('\\', backslashes).Append('"').ToString();
        }
    }
}
