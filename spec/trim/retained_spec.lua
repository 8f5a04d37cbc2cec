-- Retained sizes are checked against what they predict: a second trim, with the method replaced by a throw.
local cli = require "support.cli"
local csharp = require "support.csharp"
local files = require "support.files"
local fixtures = require "support.fixtures"
local json = require "dkjson"
local process = require "support.process"
local programs = require "trim.programs"
local rules = require "pgolua.rules"
local trim = require "pgolua.trim"

-- Each `@name` in a source stands for a literal of this many bytes, which is far more than a file's padding.
local LITERAL = 8000

local function compile(source, options)
  options = options or {}
  options.source = "using System; "
    .. source:gsub("@(%w+)", function(name)
      return ('Console.Write("%s")'):format((name .. ("."):rep(LITERAL)):sub(1, LITERAL // 2))
    end)
  return csharp.compile(options)
end

local function by_name(entries)
  local found = {}
  for _, entry in ipairs(entries) do
    found[entry.name] = entry
  end
  return found
end

---Asserts that each method retains what its stub saves. Returns the retained sizes, in literals.
local function check_stubs(application, mode, wanted, given_rules)
  local function run(stub)
    return trim.run { inputs = { application }, mode = mode, rules = { given_rules or {}, stub } }
  end
  local result <close> = run()
  local report, literals = result:retained(), {}
  assert.equal(result.summary.bytes_after, report.bytes)
  for _, item in ipairs(report.items) do
    literals[item.name] = item.retained_bytes // LITERAL
    if item.kind == "method" and item.name:find(wanted) then
      local stubbed <close> = run(rules.throws(item.name))
      local saved = report.bytes - stubbed.summary.bytes_after
      local is_near = math.abs(item.retained_bytes - saved) <= math.max(saved / 5, LITERAL / 4)
      assert(is_near, ("%s retains %d bytes, and its stub saves %d"):format(item.name, item.retained_bytes, saved))
    end
  end
  return literals
end

describe("--retained", function()
  local application

  lazy_setup(function()
    local deep = compile("public class Deep { public static void Run() { @deep; } }", { name = "deep", library = true })
    local function library(name, source)
      return compile(source, { name = name, library = true, references = { deep } })
    end
    local feed = library("feed", "public class Feed { public static void Ask() { @ask; Deep.Run(); } }")
    local spare = library("spare", "public class Spare { public static void Run() { Deep.Run(); } }")
    local busy = library("busy", "public class Busy { public void A() { } public void B() { } }")
    application = fixtures.writable(compile(
      [[
      abstract class Shape { public virtual void Draw() { } }
      class Circle : Shape { public override void Draw() { @circle; } }
      class Rare { static Rare() { @rare; } }
      class App {
        static Shape shape;
        static void Main() { Left(); Right(); Make(); Paint(); Test(null); Use(); Update(); Later(); Work(new()); }
        static void Work(Busy busy) { busy.A(); busy.B(); }
        static void Left() { @left; Shared(); }
        static void Right() { @both; Shared(); }
        static void Shared() { @shared; @both; }
        static void Make() { shape = new Circle(); }
        static void Paint() { shape.Draw(); }
        static bool Test(object value) => value is Rare;
        static object Use() => new Rare();
        static void Update() { Feed.Ask(); }
        static async System.Threading.Tasks.Task Later() { await System.Threading.Tasks.Task.Yield(); @later; }
      }]],
      { references = { feed, deep, spare, busy } }
    ))
    files.write(
      files.dirname(application) .. "/feed.xml",
      "<doc><assembly><name/></assembly>" .. (" "):rep(LITERAL) .. "</doc>"
    )
  end)

  it("gives each method what a stub in its place saves", function()
    local literals = check_stubs(application, "full", "^App::")
    assert.same({ 1, 0, 1 }, { literals["App::Left()"], literals["App::Right()"], literals["App::Shared()"] })
    -- An override goes with the last instance of its class, and as well with the last call of its slot.
    assert.same({ 1, 1 }, { literals["App::Make()"], literals["App::Paint()"] })
    assert.same({ 0, 1 }, { literals["App::Test(object)"], literals["App::Use()"] })
    assert.equal(1, literals["App::Later()"])
    assert.same({ 3, 3, 1, 1 }, { literals["App::Update()"], literals.feed, literals.deep, literals.Circle })
  end)

  it("credits what reflection or a rule keeps to the code that made it do so", function()
    local reflecting = compile [[
      class Order { public void Cancel() { @cancel; } }
      class Audit { static void Log() { @log; } }
      class App {
        static void Main() { List(Make()); Start(); }
        static object Make() => new Order();
        static void List(object value) { Console.Write(value.GetType().GetMethods().Length); }
        static void Start() { Console.Beep(); }
      }]]
    local rule = rules.on_call("[System.Console]System.Console::Beep()", function(_, context)
      context:keep(context.program:types "Audit"())
    end)
    local literals = check_stubs(reflecting, "auto", "^App::", rule)
    assert.same({ 1, 1, 1 }, { literals["App::Make()"], literals["App::List(object)"], literals["App::Start()"] })
  end)

  it("counts the native code of methods that would then stay only for reflection #unsanitized", function()
    local program = require("support.self_contained").copy(compile [[
      using System.Text.RegularExpressions;
      class App {
        static void Main(string[] words) { List(words.Length > 0 ? typeof(Regex) : words.GetType()); Match(); }
        static void List(Type type) { Console.Write(type.GetMethods().Length + type.GetConstructors().Length); }
        static void Match() { Console.Write(Regex.IsMatch("a", "a")); }
      }]])
    assert.is_true(check_stubs(program, "auto", "^App::Match")["App::Match()"] * LITERAL > 200000)
    -- A rule for the application costs the framework none of its code.
    local stubbed <close> = trim.run { inputs = { program }, rules = { rules.throws "App::Match" } }
    assert.equal(0, stubbed.summary.native.bodies_dropped.inlines_changed)
  end)

  it("also ranks as if no reflection kept the assemblies whole, where some does", function()
    local searching = compile [[
      class App {
        static void Main(string[] names) { Console.Write(Type.GetType(names[0])); Ask(); }
        static void Ask() { Answer(); }
        static void Answer() { @answer; }
      }]]
    assert.equal(0, check_stubs(searching, "auto", "^App::A")["App::Ask()"])
    local report = cli.json { "trim", searching, "--retained" }
    assert.same({ "app" }, report.kept_whole)
    assert.equal(1, by_name(report.if_not_whole.items)["App::Ask()"].retained_bytes // LITERAL)
    assert.is_nil(cli.json({ "trim", application, "--retained" }).if_not_whole)
  end)

  local first_seed, last_seed = (os.getenv "SEEDS" or "1"):match "^(%d+)%-?(%d*)$"
  for seed = tonumber(first_seed), tonumber(last_seed) or tonumber(first_seed) do
    it(("agrees with the stubs of random program %d #unsanitized"):format(seed), function()
      math.randomseed(seed)
      local count, classes = 10, {}
      local statements = { "C%d.Run();", "Any = new C%d();", "((I%d)Any).Visit();", "((C%d)Any).Poke();" }
      local function body(name)
        local chosen = { "@" .. name .. ";" }
        for index = 2, math.random(2, 4) do
          chosen[index] = statements[math.random(#statements)]:format(math.random(count))
        end
        return "{ " .. table.concat(chosen, " ") .. " }"
      end
      for n = 1, count do
        classes[n] = ("interface I%d { void Visit(); } class C%d : App, I%d {"):format(n, n, math.random(count))
          .. ("public static void Run() %s public void Visit() %s"):format(body("run" .. n), body("visit" .. n))
          .. ("public void Poke() %s }"):format(body("poke" .. n))
      end
      local main = "class App { public static object Any; static void Main() { C1.Run(); C2.Run(); Any = new C3(); } }"
      local literals = check_stubs(compile(main .. table.concat(classes, "\n")), "full", "^C%d+::%u")
      assert.is_true(literals["App::Main()"] >= 2)
    end)
  end

  it("lists the packages that nothing uses, and those used for a method or two", function()
    local report = cli.json { "trim", application, "--retained" }
    local spare, barely = report.unused_packages[1], by_name(report.barely_used_packages)
    assert.same({ 1, "spare", 0 }, { #report.unused_packages, spare.name, spare.bytes_after })
    assert.same({ { "Feed::Ask()" }, { "Deep::Run()" } }, { barely.feed.methods, barely.deep.methods, barely.busy })
    assert.equal(by_name(report.items).feed.retained_bytes, barely.feed.retained_bytes)
  end)

  it("takes packages from the deps.json, and says what keeps an unused one", function()
    local listed = fixtures.writable(application)
    local target = {
      ["app/1.0.0"] = { runtime = { ["app.dll"] = {}, ["busy.dll"] = {} } },
      ["Feeds/2.1.0"] = { runtime = { ["lib/feed.dll"] = {}, ["lib/deep.dll"] = {} } },
      ["Spare/3.0.0"] = { runtime = { ["lib/spare.dll"] = {} } },
    }
    local libraries = { ["Feeds/2.1.0"] = { type = "package" }, ["Spare/3.0.0"] = { type = "package" } }
    files.write(listed:gsub("dll$", "deps.json"), json.encode { targets = { net = target }, libraries = libraries })
    local flags = { "--retained", "--top", "1", programs.rules 'rules.keep "Spare"' }
    local printed = process.check(cli.run { "trim", listed, flags }).stdout
    assert.matches("save:\n +[%d,]+  App::Main%(%)\n +and %d+ more\n", printed)
    assert.matches(" Spare 3%.0%.0 %(kept: keep Spare, .*release%.lua:3%)\n", printed)
    assert.matches(" Feeds 2%.1%.0, for Feed::Ask%(%)\n", printed) -- an unused package's calls do not count
  end)

  it("sees the uses of a package that has a version for each platform", function()
    local listed = fixtures.writable(application)
    local folder = files.dirname(listed)
    for _, name in ipairs { "feed", "spare" } do
      files.copy(("%s/%s.dll"):format(folder, name), ("%s/runtimes/win/lib/net10.0/%s.dll"):format(folder, name))
    end
    local report = cli.json { "trim", listed, "--retained" }
    assert.same({ 1, "spare" }, { #report.unused_packages, report.unused_packages[1].name })
    assert.same({ "[feed]Feed::Ask()" }, by_name(report.barely_used_packages).feed.methods)
    local copies = cli.json({ "trim", listed, "--why", "feed" }).items
    assert.same({ 2, true, true }, { #copies, copies[1].kept, copies[2].kept })
  end)

  it("says why an assembly without code stays when a literal names its file", function()
    local program = fixtures.writable(compile 'Console.Write("texts.dll");')
    files.copy(compile("", { name = "texts", library = true }), files.dirname(program) .. "/texts.dll")
    local result <close> = trim.run { inputs = { program }, mode = "full" }
    local entry, step = result:why("texts").items[1], by_name(assert(result:causes()).steps).texts
    assert.same({ true, "a string literal names its file" }, { entry.kept, entry.root })
    assert.same(
      { entry.root, files.size(files.dirname(program) .. "/texts.dll") },
      { step.reason, step.retained_bytes }
    )
  end)

  it("is refused where nothing is marked", function()
    assert.equal(2, cli.run({ "trim", application, "--retained", "--mode", "fold" }).code)
    assert.equal(2, cli.run({ "trim", application, "--top", "3" }).code)
  end)
end)
