local programs = require "trim.programs"
local shelf = require "libraries.shelf"

local USINGS =
  [[using System; using System.Collections.Generic; using System.Collections.Immutable; using System.Dynamic;
  using Newtonsoft.Json; using Newtonsoft.Json.Linq; using Newtonsoft.Json.Serialization;
]]

local function application(source)
  return shelf.application("data", { source = USINGS .. source })
end

describe("A program on Newtonsoft.Json #unsanitized", function()
  it("is trimmed with no question while no name in its input can pick a type", function()
    local output, summary = shelf.trim_and_run(application [[
      var settings = new JsonSerializerSettings { TypeNameHandling = TypeNameHandling.None };
      T Read<T>(string text) => JsonConvert.DeserializeObject<T>(text.Replace('\'', '"'), settings);
      var box = Read<Box>(@"{'Set':[1],'Map':{'a':2},'Queue':[3],'Color':'Red','Pet':{'Bark':4},'Bag':{'Size':5},
        'Table':[{'Id':6}],'Version':'1.2','Pair':{'Item1':7,'Item2':'b'},'Doc':{'a':'b'},'LastName':'x','hidden':8}");
      Console.WriteLine(JsonConvert.SerializeObject(box));
      var error = Read<ArgumentException>(JsonConvert.SerializeObject(new ArgumentException("bad", "size")));
      Console.WriteLine(error.ParamName + JsonConvert.SerializeObject(new Entry(typeof(int))));
      dynamic loose = JObject.Parse("{a:{Bark:9}}");
      Console.WriteLine((int)loose.a.Bark);
      [JsonObject(NamingStrategyType = typeof(CamelCaseNamingStrategy))] record Box {
        public IImmutableSet<int> Set; public ImmutableSortedDictionary<string, int> Map;
        public IImmutableQueue<int> Queue;
        public System.Drawing.Color Color; public Pet Pet; public Bag Bag; public System.Data.DataTable Table;
        public Version Version; public Tuple<int, string> Pair; public System.Xml.Linq.XDocument Doc;
        [JsonProperty] int hidden; [JsonExtensionData] IDictionary<string, JToken> rest; }
      record Entry(Type OnlyWritten);
      class Bag : DynamicObject { object size;
        public override IEnumerable<string> GetDynamicMemberNames() => ["Size"];
        public override bool TrySetMember(SetMemberBinder binder, object value) => (size = value) != null;
        public override bool TryGetMember(GetMemberBinder binder, out object value) => (value = size) != null; }
      [JsonConverter(typeof(PetConverter))] abstract class Pet { }
      class Dog : Pet { public int Bark { get; set; } }
      class PetConverter : Newtonsoft.Json.Converters.CustomCreationConverter<Pet> {
        public override Pet Create(Type type) => new Dog(); }]])
    assert.same({}, shelf.questions(summary))
    programs.expect(output, {}, { "NeverUsed" })
  end)

  for feature, source in pairs {
    ["a setting"] = [[JsonConvert.DeserializeObject("1", new JsonSerializerSettings {
      TypeNameHandling = TypeNameHandling.Auto });]],
    ["an attribute"] = [[JsonConvert.DeserializeObject<Box>("{}");
      class Box { [JsonProperty(ItemTypeNameHandling = TypeNameHandling.All)] public List<IDisposable> Items; }]],
    ["settings that it reads from data"] = [[JsonConvert.DeserializeObject<Options>("{}");
      class Options { public JsonSerializerSettings Json { get; set; } }]],
    ["settings that another library binds"] = [[
      System.Text.Json.JsonSerializer.Deserialize<JsonSerializerSettings>(args[0]);]],
    ["a subclass's member that is a Type"] = [[JObject.Parse("{}").ToObject(typeof(List<Step>));
      class Step { } class Call : Step { public Type[] Arguments { get; set; } }]],
    ["such a member in data of an unknown type"] = [[Console.WriteLine(new Call());
      JsonConvert.PopulateObject("{}", AppContext.GetData("target")); class Call { public Type Target; }]],
  } do
    it("finds types by name with " .. feature, function()
      assert.same({ "no-framework-names" }, shelf.asked(application(source)))
    end)
  end

  it("finds types by name with a settings file that turns that on", function()
    local settings = { ["settings.json"] = '{"typeNameHandling": "Auto"}' }
    local app = shelf.application("data", { source = USINGS .. 'JToken.Parse("1");', files = settings })
    assert.same({ "no-framework-names" }, shelf.asked(app))
  end)
end)
