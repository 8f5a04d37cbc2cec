local programs = require "trim.programs"
local shelf = require "libraries.shelf"

describe("Microsoft.Data.Sqlite #unsanitized", function()
  it("finds its native provider, and calls back into the program", function()
    local output, summary, printed = shelf.trim_and_run(shelf.application("web", {
      source = [[using System; using Microsoft.Data.Sqlite;
        using var connection = new SqliteConnection("Data Source=:memory:");
        connection.Open();
        connection.CreateFunction("twice", (long x) => 2 * x);
        connection.CreateAggregate("product", 1L, (long all, long x) => all * x);
        connection.CreateCollation("backwards", (a, b) => string.CompareOrdinal(b, a));
        var command = new SqliteCommand(
          "select product(twice(value)), 'a' > 'b' collate backwards from json_each($list)", connection);
        command.Parameters.AddWithValue("$list", "[2, 3]");
        using var reader = command.ExecuteReader();
        reader.Read();
        Console.Write($"{reader.GetFieldValue<decimal>(0)} {reader[1]} {reader.GetSchemaTable().Rows.Count}");]],
    }))
    assert.equal("24 1 2", printed)
    assert.same({}, shelf.questions(summary))
    programs.expect(output, {}, { "NeverUsed" })
  end)
end)
