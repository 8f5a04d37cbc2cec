local csharp = require "support.csharp"
local files = require "support.files"
local programs = require "trim.programs"
local shelf = require "libraries.shelf"

local USINGS = [[using System; using System.Collections.Generic; using System.IO; using System.Runtime.Serialization;
  using System.Runtime.Serialization.Json; using System.Xml; using System.Xml.Schema; using System.Xml.Serialization;
]]

local function application(source, options)
  options = options or {}
  options.source = USINGS .. source
  return shelf.application("data", options)
end

describe("A program on XmlSerializer #unsanitized", function()
  it("keeps the types that xsi:type can name, and the members that are found by convention", function()
    local output, summary = shelf.trim_and_run(application [[
      var serializer = new XmlSerializer(typeof(Home), [typeof(Cat)]);
      serializer.Serialize(Console.Out, serializer.Deserialize(new StringReader(@"
        <Home xmlns:i='http://www.w3.org/2001/XMLSchema-instance' xmlns:s='http://www.w3.org/2001/XMLSchema' Size='xl'>
        <Pets><Pet i:type='Dog'><Bark>1</Bark></Pet><Pet i:type='Cat'/></Pets>
        <Toy i:type='s:dateTime'>2024-01-02T00:00:00</Toy>
        <Rooms>2</Rooms><yes>a</yes><Raw>b</Raw><Wait>PT1S</Wait><Day>2024-01-02</Day><When>2024-01-02T00:00:00Z</When>
        <Data>AQI=</Data><Key>00000000-0000-0000-0000-000000000001</Key><Maybe i:nil='true'/><Spot><X>3</X></Spot>
        <Names><string>c</string></Names><other d='e'/></Home>")));
      public enum Size { Small, [XmlEnum("xl")] Large } public enum Answer { no, yes }
      [XmlInclude(typeof(Dog))] public abstract class Pet { } public class Dog : Pet { public int Bark; }
      public class Cat : Pet { }
      public class Home { [XmlAttribute] public Size Size; public Pet[] Pets; public object Toy; public int Rooms;
        [XmlIgnore] public bool RoomsSpecified; public int Secret; public bool ShouldSerializeSecret() => false;
        [XmlChoiceIdentifier("Answer"), XmlElement("no"), XmlElement("yes")] public string Reason;
        [XmlIgnore] public Answer Answer;
        public Raw Raw; public TimeSpan Wait; public DateOnly Day; public DateTimeOffset When; public byte[] Data;
        public Guid Key;
        public int? Maybe; public System.Drawing.Point Spot; public HashSet<string> Names;
        [XmlAnyElement] public XmlElement[] Rest; }
      [XmlSchemaProvider("Describe")] public class Raw : IXmlSerializable { string text;
        public static XmlQualifiedName Describe(XmlSchemaSet set) => new("string", XmlSchema.Namespace);
        public XmlSchema GetSchema() => null; public void WriteXml(XmlWriter writer) => writer.WriteString(text);
        public void ReadXml(XmlReader reader) => text = reader.ReadElementContentAsString(); }]])
    assert.same({}, shelf.questions(summary))
    programs.expect(output, {}, { "NeverUsed" })
  end)

  it("keeps an assembly of serializers that were generated beforehand", function()
    local generated = csharp.compile {
      name = "Ready",
      library = true,
      source = USINGS
        .. [[namespace Microsoft.Xml.Serialization.GeneratedAssembly;
        public class XmlSerializerContract : XmlSerializerImplementation {
          public override bool CanSerialize(Type type) { Console.WriteLine("asked for " + type); return false; } }]],
    }
    shelf.trim_and_run(
      application(
        [[new XmlSerializer(typeof(Home)); [XmlSerializerAssembly(CodeBase = "Ready.dll")] public class Home { }]],
        { files = { ["Ready.dll"] = files.read(generated) } }
      )
    )
  end)

  it("finds types by name once its data has a DataSet", function()
    local source = [[new XmlSerializer(typeof(Report)); public class Report { public System.Data.DataSet Rows; }]]
    assert.same({ "no-framework-names" }, shelf.asked(application(source)))
  end)
end)

describe("A program on the data contract serializers #unsanitized", function()
  it("keeps known types, and the private state of the framework's serializable types", function()
    local output, summary = shelf.trim_and_run(application [[
      var home = new Home {
        Pet = new Dog(), Toy = new Ball(), Error = new ArgumentException("bad", "size"), Pair = new(1, "a"),
        Queue = new([2]), Version = new(1, 2), Map = new() {
          [3] = Size.Large }, When = DateTimeOffset.UnixEpoch, Span = (4, 5),
        Text = new("b"), List = new List<int> { 6 }, Sorted = new() {
          ["c"] = 7 }, Entry = new("d", 8), Spot = new(9, 1),
        Failure = new(5), Order = System.Globalization.CultureInfo.InvariantCulture.CompareInfo, Element = new("e") };
      foreach (var serializer in new XmlObjectSerializer[] {
        new DataContractSerializer(typeof(Home)), new DataContractJsonSerializer(typeof(Home)) }) {
        MemoryStream first = new(), second = new();
        serializer.WriteObject(first, home); first.Position = 0;
        serializer.WriteObject(second, serializer.ReadObject(first));
        Console.WriteLine(System.Text.Encoding.UTF8.GetString(second.ToArray()));
      }
      [DataContract] enum Size { [EnumMember] Small, [EnumMember(Value = "xl")] Large }
      [DataContract] class Pet { } [DataContract] class Dog : Pet { [DataMember] int bark = 1; }
      [Serializable] class Ball { int size = 2; }
      [DataContract, KnownType(typeof(Dog))] class Known { }
      [DataContract, KnownType("Toys")] class Home : Known, IExtensibleDataObject {
        static Type[] Toys() => [typeof(Ball)];
        public ExtensionDataObject ExtensionData { get; set; }
        [DataMember] public Pet Pet; [DataMember] public object Toy; [DataMember] public ArgumentException Error;
        [DataMember] public Tuple<int, string> Pair; [DataMember] public Queue<int> Queue;
        [DataMember] public Version Version;
        [DataMember] public Dictionary<int, Size> Map; [DataMember] public DateTimeOffset When;
        [DataMember] public (int, int) Span;
        [DataMember] public System.Text.StringBuilder Text; [DataMember] public IList<int> List;
        [DataMember] public SortedList<string, int> Sorted; [DataMember] public KeyValuePair<string, int> Entry;
        [DataMember] public System.Drawing.Point Spot; [DataMember] public System.Xml.Linq.XElement Element;
        [DataMember] public System.Net.Sockets.SocketException Failure;
        [DataMember] public System.Globalization.CompareInfo Order; }]])
    assert.same({}, shelf.questions(summary))
    programs.expect(output, {}, { "NeverUsed" })
  end)
end)
