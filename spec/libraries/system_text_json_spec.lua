local programs = require "trim.programs"
local shelf = require "libraries.shelf"

describe("A program on System.Text.Json #unsanitized", function()
  it("keeps what attributes name, and what builds immutable and F# collections", function()
    local output, summary = shelf.trim_and_run(shelf.application("data", {
      source = [[using System; using System.Collections.Concurrent; using System.Collections.Generic;
        using System.Collections.Immutable; using System.Text.Json; using System.Text.Json.Serialization;
        using Microsoft.FSharp.Collections; using Microsoft.FSharp.Core;
        var box = JsonSerializer.Deserialize<Box>(@"{'Set':[1],'Map':{'a':2},'Queue':[3],'Stack':[4],'Loose':[5],
          'List':[6],'Some':7,'Table':{'b':8},'Bag':[9],'Pet':{'$type':'dog','Bark':1},'Size':'x-l',
          'Code':'c','hidden':2,'Point':{'X':3},
          'Any':[4],'Keys':{'a':{'b':[5]} },'other':6}".Replace('\'', '"'), new JsonSerializerOptions {
          IncludeFields = true });
        Console.WriteLine(JsonSerializer.Serialize<object>(box, new JsonSerializerOptions { IncludeFields = true }));
        Console.WriteLine(JsonSerializer.Serialize(new {
          TimeZoneInfo.Utc, Pair = KeyValuePair.Create(1, new Version(1, 2)) }));
        class Box : IJsonOnDeserialized { public IImmutableSet<int> Set; public IImmutableDictionary<string, int> Map;
          public IImmutableQueue<int> Queue; public ConcurrentStack<int> Stack; public System.Collections.Queue Loose;
          public FSharpList<int> List; public FSharpOption<int> Some; public FSharpMap<string, int> Table;
          public FSharpSet<int> Bag;
          public Pet Pet; public Size Size; [Shouted] public string Code; [JsonInclude] int hidden;
          public System.Drawing.Point Point;
          public ISet<int> Any; public IReadOnlyDictionary<string, SortedList<string, Memory<int>>> Keys;
          [JsonExtensionData] public Dictionary<string, JsonElement> Rest { get; set; }
          void IJsonOnDeserialized.OnDeserialized() => hidden++; }
        [JsonDerivedType(typeof(Dog), "dog")] interface Pet { }
        class Dog : Pet { [JsonConstructor] Dog(int bark) => Bark = bark; public int Bark { get; } }
        [JsonConverter(typeof(JsonStringEnumConverter<Size>))] enum Size {
          Small, [JsonStringEnumMemberName("x-l")] Large }
        class ShoutedAttribute() : JsonConverterAttribute(typeof(Upper));
        class Upper : JsonConverter<string> {
          public override string Read(ref Utf8JsonReader reader, Type type, JsonSerializerOptions o)
            => reader.GetString().ToUpper();
          public override void Write(Utf8JsonWriter writer, string text, JsonSerializerOptions o)
            => writer.WriteStringValue(text); }]],
    }))
    assert.same({}, shelf.questions(summary))
    programs.expect(output, {}, { "NeverUsed" })
  end)
end)
