// Checks what ECMA-335 demands of a file, much of which the runtime would let pass.
record VerifyOptions(bool Unreachable, bool LongBranches, bool Aligned);

sealed class Verifier(Image image, VerifyOptions options)
{
    readonly List<string> findings = [];

    public Image Image => image;
    public VerifyOptions Options => options;
    public Names Names { get; } = new(image.Metadata);

    public static IEnumerable<string> Check(string[] paths, VerifyOptions options)
    {
        var files = Image.Find(paths).ToList();
        return files.Count == 0
            ? ["no managed file to verify"]
            : files.AsParallel().AsOrdered().SelectMany(path => CheckFile(path, options));
    }

    static List<string> CheckFile(string path, VerifyOptions options)
    {
        try
        {
            using var image = new Image(path);
            var verifier = new Verifier(image, options);
            verifier.Run();
            return verifier.findings;
        }
        catch (Exception error) when (error is BadImageFormatException or InvalidOperationException or IOException)
        {
            return [$"{path}: unreadable: {error.Message}"];
        }
    }

    public void Fail(string where, string what) => findings.Add($"{image.Path}: {where}: {what}");

    // Turns the reader's own complaints into a finding, so that the other checks still run.
    public void Guard(Func<string> where, Action check)
    {
        try { check(); }
        catch (Exception error) when (error is BadImageFormatException or ArgumentException)
        {
            Fail(where(), error.Message);
        }
    }

    void Run()
    {
        Guard(() => "PE", new PeChecks(this).Run);
        int before = findings.Count;
        Guard(() => "tables", new TableChecks(this).Run);
        if (findings.Count > before)
            return; // everything below trusts the tables
        var symbols = image.Pdb == null ? null : new PdbChecks(this);
        Guard(() => "PDB", () => symbols?.CheckFile());
        foreach (var handle in image.Metadata.MethodDefinitions)
            Guard(() => Names.Of(handle), () => CheckMethod(handle, symbols));
    }

    void CheckMethod(MethodDefinitionHandle handle, PdbChecks symbols)
    {
        var block = image.BodyOf(image.Metadata.GetMethodDefinition(handle));
        var body = block == null ? null : new Body(this, handle, block);
        if (body != null && OperandChecks.Run(body) && RegionChecks.Run(body))
        {
            FlowChecks.Run(body);
            StackChecks.Run(body);
        }
        symbols?.CheckMethod(handle, body);
    }
}
