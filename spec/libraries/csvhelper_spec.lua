local programs = require "trim.programs"
local shelf = require "libraries.shelf"

describe("A program on CsvHelper #unsanitized", function()
  it("is trimmed with no question, and no rule", function()
    local output, summary = shelf.trim_and_run(shelf.application("data", {
      source = [[using System; using System.Collections.Generic; using System.Globalization; using System.IO;
      using System.Linq;
        using CsvHelper; using CsvHelper.Configuration; using CsvHelper.Configuration.Attributes;
        using CsvHelper.TypeConversion;
        CsvReader Open(string text) => new(new StringReader(text), CultureInfo.InvariantCulture);
        using var writer = new CsvWriter(Console.Out, CultureInfo.InvariantCulture);
        writer.WriteRecords(Open("id,Name,Day,Size,City\n1,ada,2024-02-29,Large,Oslo").GetRecords<Person>().ToList());
        var mapped = Open("a,b,c\n1,2,3"); mapped.Context.RegisterClassMap<RowMap>();
        Console.WriteLine(string.Join("+", mapped.GetRecords<Row>().Single().Cells));
        Console.WriteLine(Open("Low,High\n1,2").GetRecords<Span>().Single()
          + Open("x\n7").GetRecords<dynamic>().Single().x);
        enum Size { Small, Large } record Span(int Low, decimal High); class Place { public string City { get; set; } }
        class Person { [Name("id")] public int Id { get; set; }
          [TypeConverter(typeof(Upper))] public string Name { get; set; }
          public DateOnly? Day { get; set; } public Size Size { get; set; } public Place Home { get; set; } }
        class Upper : DefaultTypeConverter {
          public override object ConvertFromString(string text, IReaderRow row, MemberMapData data) => text.ToUpper(); }
        class Row { public IList<int> Cells { get; set; } }
        class RowMap : ClassMap<Row> { public RowMap() => Map(row => row.Cells).Index(0, 2); }]],
    }))
    assert.same({}, shelf.questions(summary))
    programs.expect(output, {}, { "NeverUsed" })
  end)
end)
