local programs = require "trim.programs"
local shelf = require "libraries.shelf"

describe("A program on Autofac #unsanitized", function()
  it("keeps its modules, and what the container makes", function()
    local output, summary = shelf.trim_and_run(shelf.application("services", {
      source = [[using System; using System.Collections.Generic; using Autofac; using Autofac.Features.Indexed;
        using Autofac.Features.Metadata; using Autofac.Features.OwnedInstances;
        var builder = new ContainerBuilder();
        builder.RegisterAssemblyModules(typeof(Shop).Assembly);
        Console.WriteLine(builder.Build().Resolve<Shop>());
        interface ITill { } class Till : ITill { }
        class Logged(ITill inner) : ITill { public override string ToString() => $"<{inner}>"; }
        class Box<T> { } class Label { public int Rank { get; set; } } class Item(int size) { public int Size => size; }
        class Shop(Lazy<ITill> lazy, Func<int, Item> make, IList<ITill> all, Owned<Box<int>> box,
          IIndex<string, Till> named, Meta<Item, Label>[] none = null) {
          public required ITill Spare { get; init; }
          public override string ToString()
            => $"{lazy.Value} {make(3).Size} {all.Count} {box.Value} {named["a"]} {Spare} {none[0].Metadata.Rank}"; }
        class Wiring : Module { protected override void Load(ContainerBuilder b) {
          b.RegisterType<Till>().AsImplementedInterfaces().Keyed<Till>("a"); b.RegisterDecorator<Logged, ITill>();
          b.RegisterGeneric(typeof(Box<>)); b.RegisterType<Item>().WithParameter("size", 1).WithMetadata("Rank", 2);
          b.RegisterType<Shop>().PropertiesAutowired(); } }]],
    }))
    assert.same({}, shelf.questions(summary))
    programs.expect(output, {}, { "NeverUsed" })
  end)

  it("keeps whole only the assembly whose types it registers", function()
    local _, summary = shelf.trim_and_run(shelf.application("services", {
      source = [[using System; using Autofac;
        var builder = new ContainerBuilder();
        builder.RegisterAssemblyTypes(typeof(Program).Assembly).Where(t => t.Name.EndsWith("Job")).As<object>();
        Console.WriteLine(builder.Build().Resolve<object>());
        public class NightJob { }]],
    }))
    assert.same({}, shelf.questions(summary))
    assert.same({ "app" }, summary.kept_whole)
  end)
end)
