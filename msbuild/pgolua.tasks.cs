// The MSBuild tasks of pgolua.targets. They use only .NET Standard 2.0, since Visual Studio runs them on .NET Framework.
// The NuGet package has them compiled; elsewhere MSBuild compiles this file when a task is first needed.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using System.Text;
using System.Text.RegularExpressions;
using Microsoft.Build.Framework;
using Microsoft.Build.Utilities;

namespace Pgolua
{
    /// <summary>Gives a path at which a program can be started. NuGet may have unpacked it without that right, into a
    /// cache that is read-only or another user's, so a copy gets the right and the cache stays as it is.</summary>
    public class MakePgoluaExecutable : Task
    {
        const int MayExecute = 1, Mode755 = 0x1ed;

        [Required] public string Program { get; set; }
        [Required] public string Folder { get; set; }
        [Output] public string Executable { get; set; }

        [DllImport("libc")] static extern int access(string path, int mode);
        [DllImport("libc")] static extern int chmod(string path, int mode);

        public override bool Execute()
        {
            Executable = Program;
            if (Path.DirectorySeparatorChar == '\\' || access(Program, MayExecute) == 0) return true;
            Executable = Path.Combine(Directory.CreateDirectory(Folder).FullName, Path.GetFileName(Program));
            File.Delete(Executable);
            File.Copy(Program, Executable);
            chmod(Executable, Mode755);
            if (access(Executable, MayExecute) == 0) return true;
            Log.LogError("Neither {0} nor its copy {1} may be run. Set PgoluaPath to a copy that may.", Program, Executable);
            return false;
        }
    }

    /// <summary>Runs pgolua with no shell in between, and logs its warnings and errors as MSBuild's own.</summary>
    public abstract class PgoluaTask : ToolTask
    {
        const string ErrorStart = "pgolua: ", WarningStart = "pgolua: warning: ";

        readonly List<string> problem = new List<string>();

        [Required] public string Program { get; set; }

        protected List<string> Printed { get; } = new List<string>();
        protected override string ToolName => Path.GetFileName(Program);
        protected override Encoding StandardOutputEncoding => Encoding.UTF8;
        protected override Encoding StandardErrorEncoding => Encoding.UTF8;
        // Only its importance tells which stream a line came from.
        protected override MessageImportance StandardOutputLoggingImportance => MessageImportance.Low;
        protected override MessageImportance StandardErrorLoggingImportance => MessageImportance.High;

        protected override string GenerateFullPathToTool() => Program;

        protected override void LogEventsFromTextOutput(string line, MessageImportance importance)
        {
            if (importance == StandardOutputLoggingImportance) Printed.Add(line);
            else if (line.StartsWith(WarningStart, StringComparison.Ordinal)) Warn(line.Substring(WarningStart.Length));
            else if (problem.Count > 0 || line.StartsWith(ErrorStart, StringComparison.Ordinal)) problem.Add(line);
            else base.LogEventsFromTextOutput(line, MessageImportance.Normal);
        }

        protected override bool HandleTaskExecutionErrors()
        {
            string text = problem.Count > 0 ? string.Join("\n", problem) : "pgolua exited with code " + ExitCode;
            Log.LogError(null, "PGOLUA3", null, null, 0, 0, 0, 0, "{0}", text);
            return false;
        }

        void Warn(string text) => Log.LogWarning(null, "PGOLUA2", null, null, 0, 0, 0, 0, "{0}", text);
    }

    /// <summary>Writes the perf maps of ReadyToRun images into a folder.</summary>
    public class WritePgoluaPerfMaps : PgoluaTask
    {
        [Required] public ITaskItem[] Images { get; set; }
        [Required] public string Folder { get; set; }

        protected override string GenerateCommandLineCommands()
        {
            var line = new CommandLineBuilder();
            line.AppendSwitch("perfmap");
            line.AppendFileNamesIfNotNull(Images, " ");
            line.AppendSwitchIfNotNull("-o ", Directory.CreateDirectory(Folder).FullName.TrimEnd('/', '\\'));
            return line.ToString();
        }
    }

    /// <summary>Lays out the files of a publish in a folder of its own, and runs `pgolua trim` on that.</summary>
    public class TrimWithPgolua : PgoluaTask
    {
        /// <summary>Each has the metadata RelativePath.</summary>
        [Required] public ITaskItem[] Files { get; set; }
        [Required] public string Folder { get; set; }
        [Required] public string PublishFolder { get; set; }
        /// <summary>Each is an option's value, and has the metadata Option.</summary>
        public ITaskItem[] Options { get; set; } = new ITaskItem[0];
        public string Arguments { get; set; }

        /// <summary>What to publish in the place of Files.</summary>
        [Output] public ITaskItem[] Trimmed { get; set; }
        [Output] public ITaskItem[] LeftOut { get; set; }

        string InputFolder => Path.GetFullPath(Path.Combine(Folder, "untrimmed"));
        string OutputFolder => Path.GetFullPath(Path.Combine(Folder, "trimmed"));

        protected override string GenerateCommandLineCommands()
        {
            var line = new CommandLineBuilder();
            line.AppendSwitch("trim");
            line.AppendFileNameIfNotNull(InputFolder); // which names each application in it
            line.AppendSwitchIfNotNull("-o ", OutputFolder);
            foreach (ITaskItem value in Options) line.AppendSwitchIfNotNull(value.GetMetadata("Option") + " ", value.ItemSpec);
            line.AppendTextUnquoted(" " + Regex.Replace(Arguments ?? "", @"[\r\n]", " "));
            return line.ToString();
        }

        public override bool Execute()
        {
            try
            {
                LayOut();
                if (!base.Execute()) return false;
                Collect();
                Directory.Delete(InputFolder, true);
            }
            catch (Exception problem) when (problem is IOException || problem is UnauthorizedAccessException)
            {
                Log.LogError(null, "PGOLUA3", null, null, 0, 0, 0, 0, "The trim cannot go on: {0}", problem.Message);
                return false;
            }
            ShowSummary();
            return !Log.HasLoggedErrors;
        }

        static string RelativePath(ITaskItem file) => file.GetMetadata("RelativePath").Replace('\\', '/');

        // Null for a file that is published outside the application's folder.
        static string PlaceIn(string folder, ITaskItem file)
        {
            string path = Path.GetFullPath(Path.Combine(folder, RelativePath(file)));
            return path.StartsWith(folder + Path.DirectorySeparatorChar, StringComparison.Ordinal) ? path : null;
        }

        void LayOut()
        {
            if (Directory.Exists(InputFolder)) Directory.Delete(InputFolder, true);
            foreach (ITaskItem file in Files)
            {
                string copy = PlaceIn(InputFolder, file);
                if (copy == null) continue;
                Directory.CreateDirectory(Path.GetDirectoryName(copy));
                File.Copy(file.ItemSpec, copy, true);
                new FileInfo(copy).IsReadOnly = false;
            }
        }

        // A file that came out the same is published from where it was, in the way that its item asks for.
        void Collect()
        {
            List<ITaskItem> trimmed = new List<ITaskItem>(), leftOut = new List<ITaskItem>();
            foreach (ITaskItem file in Files)
            {
                string output = PlaceIn(OutputFolder, file);
                if (output == null || File.Exists(output) && HaveSameBytes(output, file.ItemSpec)) trimmed.Add(file);
                else if (IsPublishedInPlace(file))
                    throw new IOException(file.ItemSpec + " lies in the publish folder, and would be replaced or deleted. Publish to another folder.");
                else if (!File.Exists(output)) leftOut.Add(file);
                else
                {
                    var changed = new TaskItem(file) { ItemSpec = Escape(output) };
                    changed.SetMetadata("CopyToPublishDirectory", "Always");
                    changed.SetMetadata("ChangedByPgolua", "true");
                    trimmed.Add(changed);
                }
            }
            Trimmed = trimmed.ToArray();
            LeftOut = leftOut.ToArray();
        }

        bool IsPublishedInPlace(ITaskItem file) => string.Equals(
            Path.GetFullPath(file.ItemSpec), Path.GetFullPath(Path.Combine(PublishFolder, RelativePath(file))),
            Path.DirectorySeparatorChar == '\\' ? StringComparison.OrdinalIgnoreCase : StringComparison.Ordinal);

        static string Escape(string path) => Regex.Replace(path, "[%*?@$();']", each => "%" + ((int)each.Value[0]).ToString("x2"));

        static bool HaveSameBytes(string left, string right)
        {
            const int Chunk = 1 << 16;
            using (BinaryReader one = new BinaryReader(File.OpenRead(left)), other = new BinaryReader(File.OpenRead(right)))
            {
                if (one.BaseStream.Length != other.BaseStream.Length) return false;
                for (long unread = one.BaseStream.Length; unread > 0; unread -= Chunk)
                {
                    if (!one.ReadBytes(Chunk).SequenceEqual(other.ReadBytes(Chunk))) return false;
                }
                return true;
            }
        }

        // The headline and the open questions show at any verbosity, and the questions name the item that answers them.
        void ShowSummary()
        {
            string[] paragraphs = string.Join("\n", Printed).Replace(OutputFolder, "pgolua").Split(new[] { "\n\n" }, 0);
            foreach (string paragraph in paragraphs)
            {
                bool isQuestion = paragraph.StartsWith("Everything was kept", StringComparison.Ordinal);
                string text = isQuestion ? Regex.Replace(paragraph, @"--assume (\S+)", "<PgoluaAssume Include=\"$1\" />") : paragraph;
                Log.LogMessage(isQuestion || paragraph == paragraphs[0] ? MessageImportance.High : MessageImportance.Normal, "{0}", text);
            }
        }
    }
}
