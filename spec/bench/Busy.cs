// A service under load, for as many seconds as its argument says: some threads work, and more of them wait.
using System;
using System.Diagnostics;
using System.Linq;
using System.Text.Json;
using System.Text.RegularExpressions;
using System.Threading;

const int Working = 2, Waiting = 30;
var clock = Stopwatch.StartNew();
var duration = TimeSpan.FromSeconds(double.Parse(args[0]));

void Work()
{
    var random = new Random(1);
    while (clock.Elapsed < duration)
    {
        var orders = Enumerable.Range(0, 50).Select(id => new Order(id, $"item-{random.Next(999)}", random.NextDouble()));
        string json = JsonSerializer.Serialize(orders.OrderBy(order => order.Price).ToArray());
        var read = JsonSerializer.Deserialize<Order[]>(json).GroupBy(order => Regex.Replace(order.Item, @"\d$", ""));
        GC.KeepAlive(read.ToDictionary(group => group.Key, group => group.Sum(order => order.Price)));
    }
}

for (int i = 0; i < Waiting; i++) new Thread(() => Thread.Sleep(duration)).Start();
for (int i = 0; i < Working; i++) new Thread(Work).Start();

record Order(int Id, string Item, double Price);
