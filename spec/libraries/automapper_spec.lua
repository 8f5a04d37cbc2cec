local programs = require "trim.programs"
local shelf = require "libraries.shelf"

describe("A program on AutoMapper #unsanitized", function()
  it("keeps what a scan finds, and what conventions map to", function()
    local output, summary = shelf.trim_and_run(shelf.application("services", {
      source = [[using System; using System.Linq; using System.Collections.Generic; using AutoMapper;
        using AutoMapper.Configuration.Annotations; using Microsoft.Extensions.DependencyInjection;
        var provider = new ServiceCollection().AddAutoMapper(
          c => c.AddMaps("app"), AppDomain.CurrentDomain.GetAssemblies()
          .Where(a => a.GetName().Name == "app")).BuildServiceProvider();
        var mapper = provider.GetRequiredService<IMapper>();
        var order = new Order();
        var view = mapper.Map<View>(order);
        Console.WriteLine($"{view.Secret} {view.PlacedYear} {view.PricesCount} {view.Id} {view.Day} {view.Stamp}");
        Console.WriteLine(mapper.Map<IView>(order).PlacedYear + " " + mapper.Map<Card>(order).Text);
        Console.WriteLine(mapper.ProjectTo<Row>(new[] { order }.AsQueryable()).Single());
        Console.WriteLine(mapper.Map<Row>(new Dictionary<string, object> { ["Code"] = "x" }));
        var inside = AutoMapper.Internal.InternalApi.Internal(mapper.ConfigurationProvider);
        Console.WriteLine(inside.GetAllTypeMaps().Count);
        public class Order { public string Code => "a"; public DateTime Placed => new(2020, 1, 2);
          public string Day => "Friday";
          public List<int> Prices => new() { 1, 2 }; public string Id => Guid.Empty.ToString(); }
        public class View { public string Secret; public int PlacedYear, PricesCount, Stamp; public Guid Id;
          public DayOfWeek Day; }
        public interface IView { int PlacedYear { get; set; } }
        public record Row { public string Code { get; init; } }
        [AutoMap(typeof(Order))] class Card { [SourceMember("Code")] public string Text { get; set; } }
        [AutoMap(typeof(Order))] class OnlyScanned { }
        class Stamper(IServiceProvider services) : IValueResolver<Order, View, int> {
          public int Resolve(Order o, View v, int m, ResolutionContext c) => services == null ? 0 : 9; }
        abstract class Maps : Profile { }
        class OrderMaps : Maps { public OrderMaps() { CreateMap<Order, IView>().AsProxy(); CreateMap<Order, Row>();
          CreateMap<Order, View>().ForMember(v => v.Stamp, o => o.MapFrom<Stamper>()); } }]],
    }))
    assert.same({}, shelf.questions(summary))
    programs.expect(output, { "OnlyScanned" }, { "NeverUsed" })
  end)

  it("is asked about names if it scans an assembly whose name arrives at run time", function()
    local _, summary = shelf.trim_and_run(shelf.application("services", {
      source = [[System.Console.WriteLine(new AutoMapper.MapperConfiguration(c => c.AddMaps(args)));]],
    }))
    assert.matches("^no%-framework%-names: Program", shelf.questions(summary)[1])
  end)
end)
