local programs = require "trim.programs"
local shelf = require "libraries.shelf"

-- In C#, as the F# compiler takes several seconds to start.
local USINGS = [[using System; using System.Linq; using Microsoft.FSharp.Collections; using Microsoft.FSharp.Core;
  using Microsoft.FSharp.Linq.RuntimeHelpers; using Microsoft.FSharp.Quotations; using Microsoft.FSharp.Reflection;
]]

describe("A program on FSharp.Core #unsanitized", function()
  it("keeps the tuples that it builds by name, and what %A and quotations look up", function()
    local output, summary = shelf.trim_and_run(shelf.application("data", {
      source = USINGS .. [[
        string Show(object value) => PrintfModule.PrintFormatToStringThen(
          new PrintfFormat<FSharpFunc<object, string>, Unit, string, string, object>("%A")).Invoke(value);
        for (int count = 1; count < 10; count++) {
          var items = ListModule.OfSeq(Enumerable.Range(0, count).Select(at => FSharpExpr.Value(at)));
          Console.WriteLine(Show(LeafExpressionConverter.EvaluateQuotation(FSharpExpr.NewTuple(items))));
        }
        Console.WriteLine(Show(FSharpChoice<int, FSharpOption<string>>.NewChoice2Of2("a")));]],
    }))
    assert.same({}, shelf.questions(summary))
    programs.expect(output, {}, { "NeverUsed" })
  end)

  it("finds types by name for a quotation in the form of F# 3", function()
    local source = USINGS .. "FSharpExpr.Deserialize(typeof(Program), null, null, []);"
    assert.same({ "no-framework-names" }, shelf.asked(shelf.application("data", { source = source })))
  end)
end)
