local programs = require "trim.programs"
local shelf = require "libraries.shelf"

describe("A program on FluentValidation #unsanitized", function()
  it("keeps the validators that a scan finds", function()
    local output, summary = shelf.trim_and_run(shelf.application("services", {
      source = [[using System; using System.ComponentModel; using FluentValidation;
        foreach (var found in AssemblyScanner.FindValidatorsInAssembly(typeof(User).Assembly,
          includeInternalTypes: true))
          Console.WriteLine(((IValidator)Activator.CreateInstance(found.ValidatorType))
            .Validate(new ValidationContext<User>(new())));
        class User { public string Mail => "nobody"; public int Age = 200; public DayOfWeek Day => (DayOfWeek)9; }
        abstract class Checks<T> : AbstractValidator<T> { }
        class UserChecks : Checks<User> { public UserChecks() {
          RuleFor(u => u.Mail).EmailAddress(); RuleFor(u => u.Age).InclusiveBetween(0, 150);
          RuleFor(u => u.Day).IsInEnum(); } }]],
    }))
    assert.same({}, shelf.questions(summary))
    programs.expect(output, { "UserChecks" }, { "NeverUsed" })
  end)
end)
