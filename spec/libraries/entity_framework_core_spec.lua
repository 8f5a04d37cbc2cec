local programs = require "trim.programs"
local shelf = require "libraries.shelf"

local SHOP = [[using System; using System.Collections.Generic; using System.Linq;
  using Microsoft.EntityFrameworkCore; using Microsoft.EntityFrameworkCore.Metadata.Builders;
  using var db = new Shop();
  db.Database.OpenConnection();
  db.Database.EnsureCreated();
  db.Database.Migrate();
  db.Add(new Gift("pen") { Size = new(2, 3), Tags = ["red"], Day = DayOfWeek.Friday, Note = new() { Text = "hi" } });
  db.SaveChanges();
  db.Set<Item>().ExecuteUpdate(set => set.SetProperty(item => item.Stock, item => item.Stock + 4));
  db.ChangeTracker.Clear();
  var gift = db.Set<Item>().OfType<Gift>().Single(item => item.Tags.Contains("red") && Math.Abs(item.Stock) > 1);
  Console.WriteLine($"{gift.Name} {gift.Size} {gift.Day} {gift.Note.Text} {gift.Stock}");
  Console.WriteLine(db.Database.SqlQuery<string>($"select Day as Value from Stocked").Single());
  public class Shop : DbContext {
    protected override void OnConfiguring(DbContextOptionsBuilder options) => options
      .UseSqlite("Data Source=:memory:", sqlite => sqlite.MigrationsAssembly("history"));
    protected override void OnModelCreating(ModelBuilder model) =>
      model.ApplyConfigurationsFromAssembly(GetType().Assembly%s); }
  record struct Size(int Width, int Height);
  class Note { public string Text { get; set; } }
  class Item(string name) { public int Id { get; private set; } public string Name { get; private set; } = name;
    public Size Size { get; set; } public List<string> Tags { get; set; } public int Stock { get; set; }
    public DayOfWeek Day { get; set; } public Note Note { get; set; } }
  class Gift(string name) : Item(name);
  class ItemMap : IEntityTypeConfiguration<Item> { public void Configure(EntityTypeBuilder<Item> item) {
    item.ToTable("Items").OwnsOne(x => x.Note, note => note.ToJson());
    item.ComplexProperty(x => x.Size);
    item.Property(x => x.Day).HasConversion<string>(); } }
  class GiftMap : IEntityTypeConfiguration<Gift> { public void Configure(EntityTypeBuilder<Gift> gift) { } }]]

local HISTORY = [[using Microsoft.EntityFrameworkCore.Infrastructure; using Microsoft.EntityFrameworkCore.Migrations;
  [DbContext(typeof(Shop)), Migration("20240101000000_View")]
  class View : Migration {
    protected override void Up(MigrationBuilder builder)
      => builder.Sql("create view Stocked as select * from Items"); }]]

describe("Entity Framework Core #unsanitized", function()
  it("finds configurations, and migrations in an assembly that it knows only by name", function()
    local application = shelf.application("web", { source = SHOP:format "", libraries = { history = HISTORY } })
    local output, summary, printed = shelf.trim_and_run(application)
    assert.equal("pen Size { Width = 2, Height = 3 } Friday hi 4\nFriday\n", printed)
    assert.same({}, shelf.questions(summary))
    programs.expect(output, {}, { "NeverUsed" })
  end)

  it("keeps every class when a predicate is shown them", function()
    local output, summary = programs.trim(shelf.application("web", { source = SHOP:format ", type => true" }))
    assert.same({}, shelf.questions(summary))
    programs.expect(output, { "NeverUsed" })
  end)
end)
