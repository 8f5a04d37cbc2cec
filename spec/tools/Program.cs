// Outside checks on pgolua's output. They share no code with it: all reading is System.Reflection.Metadata's.
global using System;
global using System.Collections.Generic;
global using System.Collections.Immutable;
global using System.IO;
global using System.Linq;
global using System.Reflection;
global using System.Reflection.Metadata;
global using System.Reflection.Metadata.Ecma335;
global using System.Reflection.PortableExecutable;

static class Program
{
    const string Usage = """
        usage: verify FILE|DIR... [--unreachable] [--long-branches] [--aligned]
               compare FILE|DIR FILE|DIR [--skip-bodies]
               describe FILE [--skip-bodies]
               summary FILE|DIR...
               sizes FILE|DIR...
               managed FILE|DIR...
               jit FILE|DIR...
               hosted-jit ORIGINAL_DIR TRIMMED_DIR [NAME.dll...]
               generate SEED COUNT OUT.dll
               scale types|method|type|chain SIZE OUT.dll
        """;

    static readonly string[] Flags = ["--unreachable", "--long-branches", "--aligned", "--skip-bodies"];

    static int Main(string[] args)
    {
        var options = new VerifyOptions(
            args.Contains("--unreachable"), args.Contains("--long-branches"), args.Contains("--aligned"));
        bool bodies = !args.Contains("--skip-bodies");
        string[] words = args.Where(word => !Flags.Contains(word)).ToArray();
        return words switch
        {
            ["verify", _, ..] => Report(Verifier.Check(words[1..], options)),
            ["compare", var first, var second] => Report(Comparison.Differences(first, second, bodies)),
            ["describe", var file] => Print(Description.Lines(file, bodies)),
            ["summary", _, ..] => Print([Summary.Of(Image.Find(words[1..]))]),
            ["sizes", _, ..] => Print(Image.Find(words[1..]).Select(Sizes.Of)),
            ["managed", _, ..] => Print(Image.Find(words[1..])),
            ["jit", _, ..] => Report(Image.Find(words[1..]).SelectMany(Jit.Failures)),
            ["hosted-jit", var original, var trimmed, .. var only] => HostedJit.Check(original, trimmed, only),
            ["scale", var shape, var size, var file] => ScaledProgram.Write(shape, int.Parse(size), file),
            ["generate", var seed, var count, var file] =>
                RandomProgram.Write(int.Parse(seed), int.Parse(count), file),
            _ => Refuse(),
        };
    }

    static int Refuse()
    {
        Console.Error.WriteLine(Usage);
        return 2;
    }

    static int Print(IEnumerable<string> lines)
    {
        using var output = new StreamWriter(Console.OpenStandardOutput(), new System.Text.UTF8Encoding(false));
        foreach (string line in lines)
            output.WriteLine(line);
        return 0;
    }

    static int Report(IEnumerable<string> findings)
    {
        var all = findings.ToList();
        Print(all);
        return all.Count == 0 ? 0 : 1;
    }
}
