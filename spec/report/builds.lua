-- Small builds to report on, and ways to look into a report.
local cli = require "support.cli"
local files = require "support.files"
local pgo = require "pgolua"
local writer = require "pgolua.testing.module"

local builds = {}

---Writes shop.dll into a new folder, and returns its path.
function builds.write(declarations, options)
  options = setmetatable({ name = "shop" }, { __index = options })
  return writer.write(declarations, options, files.temp_folder(), files.temp_folder())
end

local function says(text)
  return ('ldstr "%s"; call System.Console::WriteLine(string); ret'):format(text)
end

builds.LITERAL = ("x"):rep(500)

function builds.before()
  return builds.write {
    ["Shop.Cart"] = { ["public static void Add()"] = says "add", ["public static void Legacy()"] = says "legacy" },
    ["Shop.Old.Till"] = { ["public static void Open()"] = says "open" },
  }
end

function builds.after()
  return builds.write({
    ["Shop.Cart"] = {
      ["public static void Add()"] = "nop; nop; nop; " .. says "add",
      ["public static void First()"] = says(builds.LITERAL),
      ["public static void Second()"] = "nop; " .. says(builds.LITERAL),
      ["public static void Third()"] = says(builds.LITERAL),
    },
  }, { resources = { ["logo.png"] = ("p"):rep(3000) } })
end

builds.HOSTILE = {
  "</script><img src=x onerror=\"document.title='owned'\"><!--",
  "=cmd|' /C calc'!A0",
  '+1,"2"; `3` \\| [x](y) @all &lt; {{data}} %1',
  '\\N\\l"]; owned [x="\\',
  "a\27[2J\r\n\tb\u{9B}\u{202E}",
  "\xFF\xC0é\xED\xA0\x80",
}

---An application whose Main calls a method of each hostile name, and that has a resource of each.
function builds.hostile()
  local methods, calls, resources = {}, {}, {}
  for index, name in ipairs(builds.HOSTILE) do
    methods[("public static void M%d()"):format(index)] = says(index)
    calls[index], resources[name] = ("call Shop.App::M%d()"):format(index), ("r"):rep(400 + index)
  end
  methods["public static void Main()"] = table.concat(calls, "; ") .. "; ret"
  local function edit(editor)
    for index, name in ipairs(builds.HOSTILE) do
      editor:find(("Shop.App::M%d()"):format(index)):rename(name)
    end
  end
  return builds.write({ ["Shop.App"] = methods }, { resources = resources, edit = edit, self_contained = true })
end

---A MIBC file in which methods have these weights.
function builds.profile(assembly, weights)
  local module <close> = pgo.open(assembly)
  local profile <close> = pgo.profile.new()
  for selector, weight in pairs(weights) do
    profile:add(assert(module:methods(selector)())).weight = weight
  end
  local path = files.temp_folder() .. "/run.mibc"
  profile:save(path, { program = module.program })
  return path
end

---The JSON report, down to methods unless the flags say otherwise.
function builds.report(inputs, flags)
  return cli.json { "report", inputs, "--by", "method", flags or {} }
end

---Follows names down from a report's list of files; nil if there is no such node.
function builds.node(report, ...)
  local node = { children = report.assemblies }
  for _, name in ipairs { ... } do
    local list = node and node.children or {}
    node = nil
    for _, child in ipairs(list) do
      node = node or (child.path == name or child.name == name) and child or nil
    end
  end
  return node
end

local SIZES = { "bytes", "il", "metadata", "resources", "native", "other" }

local function check_sum(whole, children, part, keys)
  for _, key in ipairs(whole and keys or {}) do
    local sum = 0
    for _, child in ipairs(children) do
      sum = sum + ((part and child[part] or not part and child or {})[key] or 0)
    end
    assert(sum == whole[key], ("the children's %s do not add up"):format(key))
  end
end

local function check_node(node, children)
  assert(node.bytes == node.il + node.metadata + node.resources + node.native + node.other, node.name)
  if children then
    check_sum(node, children, nil, SIZES)
    check_sum(node.growth, children, "growth", SIZES)
    check_sum(node.heat, children, "heat", { "hot", "cold", "never" })
  end
  for _, child in ipairs(children or {}) do
    check_node(child, child.children)
  end
end

---Raises unless every node is the sum of its contents and of its children, in its growth and heat too.
function builds.check_sums(report)
  assert(report.total_bytes == report.totals.bytes)
  check_node(report.totals, report.assemblies)
  return report
end

return builds
