local programs = require "trim.programs"
local shelf = require "libraries.shelf"

describe("A program on Dapper #unsanitized", function()
  it("is trimmed with no question, and no rule", function()
    local output, summary = shelf.trim_and_run(shelf.application("data", {
      source = [[using System; using System.Data; using System.Linq; using Dapper;
        using var db = new Microsoft.Data.Sqlite.SqliteConnection("Data Source=:memory:");
        SqlMapper.AddTypeHandler(new TagHandler());
        DefaultTypeMap.MatchNamesWithUnderscores = true;
        var given = new DynamicParameters(new { tag = new Tag("a"), text = new DbString { Value = "b" } });
        Console.WriteLine(db.Query<Post, Author, string>(
          "select 1 Id, @tag Tag, 'Draft' State, 2.5 unit_price, 4 Stars, 3 Id, @text Name", (post, by)
            => $"{post} {by}", given).Single());
        using var many = await db.QueryMultipleAsync("select 1 Low, 'x' High; select 2, 'y'; select {=n}", new {
          n = 3 });
        Console.WriteLine($"{many.ReadSingle().High} {many.ReadSingle<(int, string)>()} {many.ReadSingle<int?>()}");
        var table = new DataTable(); table.Load(db.ExecuteReader("select 5 Five"));
        Console.WriteLine(table.Rows[0]["Five"]);
        enum State { Done, Draft } record Tag(string Text); record Author(long Id, string Name);
        struct Stars { public long Count; public static implicit operator Stars(long count) => new() {
          Count = count }; }
        class Post { Post() { } int Id { get; } public Tag Tag; State? State { get; set; } decimal unitPrice;
          public Stars Stars;
          public override string ToString() => $"{Id} {Tag} {State} {unitPrice} {Stars.Count}"; }
        class TagHandler : SqlMapper.TypeHandler<Tag> { public override Tag Parse(object value) => new($"{value}!");
          public override void SetValue(IDbDataParameter parameter, Tag tag) => parameter.Value = tag.Text; }]],
    }))
    assert.same({}, shelf.questions(summary))
    programs.expect(output, {}, { "NeverUsed" })
  end)
end)
