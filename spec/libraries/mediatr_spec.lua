local programs = require "trim.programs"
local shelf = require "libraries.shelf"

local USINGS = [[using System; using System.Collections.Generic; using System.Threading; using System.Threading.Tasks;
  using MediatR; using MediatR.Pipeline; using Microsoft.Extensions.DependencyInjection;]]

describe("A program on MediatR #unsanitized", function()
  it("keeps every kind of handler and processor", function()
    local output, summary = shelf.trim_and_run(shelf.application("services", {
      source = USINGS .. [[
        var services = new ServiceCollection().AddMediatR(c => { c.AutoRegisterRequestProcessors = true;
          c.RegisterServicesFromAssemblies(typeof(Fail).Assembly); });
        var mediator = services.BuildServiceProvider().GetRequiredService<IMediator>();
        Console.WriteLine($"{services.Count} {await mediator.Send((object)new Fail())}");
        await mediator.Send(new Ping());
        await mediator.Publish(new Rang());
        await foreach (int number in mediator.CreateStream(new Count())) Console.WriteLine(number);
        record Fail : IRequest<int>; record Ping : IRequest; record Rang : INotification;
        record Count : IStreamRequest<int>;
        class Failing : IRequestHandler<Fail, int> {
          public Task<int> Handle(Fail r, CancellationToken t) => throw new FormatException(); }
        class Pinged : IRequestHandler<Ping> {
          public async Task Handle(Ping r, CancellationToken t) => Console.WriteLine("ping"); }
        class Any<T> : NotificationHandler<T> where T : INotification {
          protected override void Handle(T n) => Console.WriteLine(n); }
        class Counting : IStreamRequestHandler<Count, int> {
          public async IAsyncEnumerable<int> Handle(Count r, CancellationToken t) { yield return 4; } }
        class Before : IRequestPreProcessor<Ping> {
          public Task Process(Ping r, CancellationToken t) => Task.CompletedTask; }
        class Rescue : IRequestExceptionHandler<Fail, int, FormatException> {
          public async Task Handle(Fail r, FormatException e, RequestExceptionHandlerState<int> s,
            CancellationToken t) => s.SetHandled(7); }]],
    }))
    assert.same({}, shelf.questions(summary))
    programs.expect(output, { "Before" }, { "NeverUsed" })
  end)

  it("keeps every class if a generic handler may be closed over them", function()
    local output, summary = shelf.trim_and_run(shelf.application("services", {
      source = USINGS
        .. [[
        Console.WriteLine(new ServiceCollection().AddMediatR(c => { c.RegisterGenericHandlers = true;
          c.RegisterServicesFromAssemblyContaining<Program>(); }).Count);
        record Echo<T> : IRequest;
        class Echoing<T> : IRequestHandler<Echo<T>> { public Task Handle(Echo<T> r, CancellationToken t) => null; }]],
    }))
    assert.same({}, shelf.questions(summary))
    programs.expect(output, { "NeverUsed" })
  end)
end)
