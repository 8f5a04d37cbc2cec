local programs = require "trim.programs"
local shelf = require "libraries.shelf"

local USINGS = [[using System; using System.Collections.Generic; using System.Linq; using System.Net.Http;
  using System.Net.WebSockets; using System.Reflection; using System.Text; using System.Threading.Tasks;
  using System.Xml.Linq; using Microsoft.AspNetCore.Builder; using Microsoft.AspNetCore.DataProtection;
  using Microsoft.AspNetCore.DataProtection.XmlEncryption; using Microsoft.AspNetCore.Hosting;
  using Microsoft.AspNetCore.Http; using Microsoft.AspNetCore.Mvc; using Microsoft.AspNetCore.Mvc.ApplicationParts;
  using Microsoft.AspNetCore.Mvc.Controllers; using Microsoft.AspNetCore.SignalR;
  using Microsoft.Extensions.DependencyInjection; using Microsoft.Extensions.Hosting;
  using Microsoft.Extensions.Logging;
]]

local SITE = [[[assembly: ApplicationPart("part")]
  var builder = WebApplication.CreateBuilder(["--environment=Development", "--hostingStartupAssemblies=early"]);
  builder.Logging.ClearProviders();
  builder.WebHost.UseUrls("http://127.0.0.1:0");
  builder.Services.AddDataProtection().UseEphemeralDataProtectionProvider()
    .AddKeyManagementOptions(options => options.XmlRepository = new NoKeys());
  builder.Services.AddControllersWithViews();
  builder.Services.AddSignalR();
  var app = builder.Build();
  app.MapDefaultControllerRoute();
  app.MapHub<Chat>("/chat");
  app.MapGet("/point/{point}", ([AsParameters] Query query) => TypedResults.Ok(query));
  app.MapGet("/fail", Faults.Later);
  await app.StartAsync();
  using var http = new HttpClient(new SocketsHttpHandler { UseProxy = false }) { BaseAddress = new(app.Urls.First()) };
  foreach (var path in "plain marked part related component point/4?page=2".Split())
    Console.WriteLine(await http.GetStringAsync(path));
  http.DefaultRequestHeaders.Accept.Add(new("text/html"));
  Console.WriteLine((await (await http.GetAsync("fail")).Content.ReadAsStringAsync()).Contains("int&gt; tries)"));
  using var socket = new ClientWebSocket();
  await socket.ConnectAsync(new(app.Urls.First().Replace("http", "ws") + "/chat"), http, default);
  foreach (var message in new[] { """{"protocol":"json","version":1}""",
      """{"type":1,"invocationId":"1","target":"Flip","arguments":[{"x":3}]}""" }) {
    var reply = new byte[200];
    await socket.SendAsync(Encoding.UTF8.GetBytes(message + "\u001e"), WebSocketMessageType.Text, true, default);
    Console.WriteLine(Encoding.UTF8.GetString(reply, 0, (await socket.ReceiveAsync(reply, default)).Count - 1));
  }
  socket.Abort();
  await app.StopAsync();
  class NoKeys : Microsoft.AspNetCore.DataProtection.Repositories.IXmlRepository {
    public IReadOnlyCollection<XElement> GetAllElements() => [];
    public void StoreElement(XElement key, string name) { } }
  static class Faults { public static async Task Later(int? tries) { await Task.Yield(); throw new Exception(); } }
  record Point(int X) {
    public static bool TryParse(string text, out Point point) => (point = new(text.Length)) != null; }
  record Query(Point Point, int Page);
  class Chat : Hub { public Point Flip(Point point) => new(-point.X); }
  public class Plaincontroller { public string Index() => "plain"; }
  public class ServedAttribute : ControllerAttribute;
  [Served] public abstract class Served;
  public class Marked : Served { public string Index() => "marked"; }
  public class ComponentController : Controller { public IActionResult Index() => ViewComponent("Cart"); }
  public class CartViewComponent { public string Invoke() => "cart"; }]]

local LIBRARIES = {
  early = USINGS .. [[[assembly: HostingStartup(typeof(Early))]
    class Early : IHostingStartup { public void Configure(IWebHostBuilder builder) => Console.WriteLine("early"); }]],
  part = USINGS .. [[[assembly: RelatedAssembly("related"), ProvideApplicationPartFactory("Factory, part")]
    public class PartController { public string Index() => "part"; }
    class Factory : DefaultApplicationPartFactory;]],
  related = 'public class RelatedController { public string Index() => "related"; }',
}

local PRINTED = [[
early
plain
marked
part
related
cart
{"point":{"x":1},"page":2}
True
{}
{"type":3,"invocationId":"1","result":{"x":-3}}
]]

-- Only configuration names the start-up class, and only a stored key names the class that decrypts it.
local BY_NAME = [[using System.Security.Cryptography; using System.Security.Cryptography.X509Certificates;
  Host.CreateDefaultBuilder().ConfigureWebHost(web => web.UseKestrel().UseSetting("startupAssembly", "app")).Build();
  var certificate = new CertificateRequest("CN=keys", RSA.Create(), HashAlgorithmName.SHA256, RSASignaturePadding.Pkcs1)
    .CreateSelfSigned(DateTimeOffset.Now.AddDays(-1), DateTimeOffset.Now.AddDays(1));
  foreach (var encryptor in new IXmlEncryptor[] {
    new Cipher(), new CertificateXmlEncryptor(certificate, new LoggerFactory()) }) {
    var keys = new Keys();
    IDataProtector Open() => new ServiceCollection().AddDataProtection().UnprotectKeysWithAnyCertificate(certificate)
      .AddKeyManagementOptions(options => (options.XmlRepository, options.XmlEncryptor) = (keys, encryptor))
      .Services.BuildServiceProvider().GetDataProtector("purpose");
    var secret = Open().Protect("sesame");
    Console.WriteLine(Open().Unprotect(secret));
  }
  class startupProduction { public void Configure() { }
    public void ConfigureServices() => Console.WriteLine("started"); }
  class Keys : List<XElement>, Microsoft.AspNetCore.DataProtection.Repositories.IXmlRepository {
    public IReadOnlyCollection<XElement> GetAllElements() => this;
    public void StoreElement(XElement key, string name)
      => Add(XElement.Parse($"{key}".Replace("\"Cipher,", "\"Older,"))); }
  class Cipher : IXmlEncryptor, IXmlDecryptor {
    public EncryptedXmlInfo Encrypt(XElement key) => new(key, typeof(Cipher));
    public XElement Decrypt(XElement key) => null; }
  class Older : IXmlDecryptor { public XElement Decrypt(XElement key) => key; }]]

local SHARED, ELEVEN = "on the shared framework", "on .NET 11"

local function application(source, layout, libraries)
  local options = { source = USINGS .. source, libraries = libraries }
  options.is_shared, options.is_eleven = layout == SHARED, layout == ELEVEN
  return shelf.application("web", options)
end

describe("ASP.NET Core #unsanitized", function()
  for _, layout in ipairs { "self-contained", SHARED, ELEVEN } do
    it("serves what MVC finds by convention, endpoints and hubs, " .. layout, function()
      local output, summary, printed = shelf.trim_and_run(application(SITE, layout, LIBRARIES))
      assert.equal(PRINTED, printed)
      assert.same({}, shelf.questions(summary))
      programs.expect(output, {}, { "NeverUsed" })
    end)

    it("finds a start-up class and the readers of stored keys by name, " .. layout, function()
      local output, summary, printed = shelf.trim_and_run(application(BY_NAME, layout))
      assert.equal("started\nsesame\nsesame\n", printed)
      assert.same({}, shelf.questions(summary))
      programs.expect(output, {}, { "NeverUsed" })
    end)
  end

  for _, case in ipairs {
    { "lists a part's types", "Console.Write(new AssemblyPart(null).Types);" },
    { "has its own test for controllers", "Console.Write(new Own()); class Own : ControllerFeatureProvider;" },
    { "can render Blazor's router", "Console.Write(typeof(Microsoft.AspNetCore.Components.Routing.Router));" },
  } do
    it("keeps every class of a program that " .. case[1], function()
      local output = programs.trim(application("new ServiceCollection().AddMvc();" .. case[2], SHARED))
      programs.expect(output, { "NeverUsed" })
    end)
  end

  it("asks about names when a program has Blazor components", function()
    assert.same({ "no-framework-names" }, shelf.asked(application "new ServiceCollection().AddRazorComponents();"))
  end)
end)
