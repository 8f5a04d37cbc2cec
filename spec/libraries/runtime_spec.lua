local programs = require "trim.programs"
local shelf = require "libraries.shelf"

describe("By default, a self-contained program #unsanitized", function()
  it("keeps what `dynamic` binds to, in the framework too", function()
    local output, summary = shelf.trim_and_run(shelf.application("runtime", {
      source = [[using System;
        dynamic day = new DateOnly(2024, 2, 28), money = new Money(), price = 2.5m, list = new Shelf(), some = (int?)3;
        Console.WriteLine($"{day.AddDays(2).DayOfWeek} {(money + 1).Amount} {price * 2 + some}");
        Console.WriteLine($"{list[4]} {"a" + price}");
        int converted = money; Action<dynamic> print = x => Console.WriteLine(x.Length); print("four");
        Console.WriteLine(converted + list.Echo<int>(5));
        class Money { public int Amount = 1; public void Burn() { }
          public static Money operator +(Money a, int b) => new() { Amount = a.Amount + b };
          public static implicit operator int(Money money) => money.Amount; }
        class Shelf { public int this[int at] => at; public T Echo<T>(T value) => value; }]],
    }))
    assert.same({}, shelf.questions(summary))
    programs.expect(output, {}, { "NeverUsed" })
  end)
end)
