// `SiteVisit FOLDER BROWSER ARGUMENTS...` serves a folder on loopback, opens it in the browser, and prints the first
// text that the page posts.
using System;
using System.Diagnostics;
using System.IO;
using System.Net;
using System.Net.Sockets;
using System.Threading.Tasks;

var address = $"http://127.0.0.1:{FreePort()}/";
using var server = new HttpListener { Prefixes = { address } };
server.Start();
using var browser = Process.Start(args[1], [.. args[2..], address]);
try
{
    var posted = Task.Run(Serve);
    if (Task.WaitAny([posted, browser.WaitForExitAsync()], TimeSpan.FromMinutes(2)) != 0)
    {
        Console.Error.WriteLine("The page posted nothing.");
        return 1;
    }
    Console.Write(posted.Result);
    return 0;
}
finally
{
    browser.Kill(entireProcessTree: true);
    browser.WaitForExit();
}

string Serve()
{
    while (true)
    {
        var context = server.GetContext();
        using var response = context.Response;
        if (context.Request.HttpMethod == "POST") return new StreamReader(context.Request.InputStream).ReadToEnd();
        var name = context.Request.Url.AbsolutePath;
        var path = Path.Join(args[0], name == "/" ? "index.html" : name);
        response.ContentType = Path.GetExtension(path) switch
        {
            ".html" => "text/html",
            ".js" => "text/javascript",
            ".wasm" => "application/wasm",
            _ => "application/octet-stream",
        };
        if (File.Exists(path)) response.OutputStream.Write(File.ReadAllBytes(path));
        else response.StatusCode = 404;
    }
}

static int FreePort()
{
    using var listener = new TcpListener(IPAddress.Loopback, 0);
    listener.Start();
    return ((IPEndPoint)listener.LocalEndpoint).Port;
}
