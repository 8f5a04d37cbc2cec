-- A size report as one page that needs no network: a treemap, a search and a table. Its parts are in report/page.

local SCRIPTS = { "d3-hierarchy.js", "model.js", "treemap.js", "table.js", "main.js" }
local KIND_LETTERS =
  { assembly = "a", file = "f", namespace = "n", type = "t", method = "m", resource = "r", part = "p" }

---A line for each node, each parent before its children; page/model.js reads them. Only leaves have figures.
---@param report pgolua.SizeReport
---@return string
local function node_lines(report)
  local printable, lines = require("pgolua.report.escape").printable, {}
  local function add(node, depth)
    local line = depth .. KIND_LETTERS[node.kind] .. "\t" .. printable(node.path or node.name)
    if not node.children then
      local heat, growth = node.heat, node.growth
      line = ("%s\t%d\t%d\t%d\t%d\t%d"):format(line, node.il, node.metadata, node.resources, node.native, node.other)
        .. (growth and "\t" .. growth.bytes or heat and "\t0" or "")
        .. (heat and ("\t%d\t%d\t%d"):format(heat.hot, heat.cold, heat.never) or "")
    end
    lines[#lines + 1] = line
    for _, child in ipairs(node.children or {}) do
      add(child, depth + 1)
    end
  end
  for _, file in ipairs(report.assemblies) do
    add(file, 1)
  end
  return table.concat(lines, "\n")
end

---@param report pgolua.SizeReport
---@param context pgolua.FormatContext
---@return string
local function render(report, context)
  local json, escape = require("pgolua.core").json, require "pgolua.report.escape"
  local function title_of(inputs)
    local first = inputs[1]:match "([^/]+)/*$" or inputs[1]
    return escape.printable(first .. (inputs[2] and (" and %d more"):format(#inputs - 1) or ""))
  end
  local data = json.encode {
    title = title_of(context.options.input),
    against = report.totals.growth and title_of(context.options.against),
    has_heat = report.totals.heat ~= nil,
    nodes = node_lines(report),
  }
  local scripts = {}
  for index, name in ipairs(SCRIPTS) do
    scripts[index] = ("<script>\n%s\n</script>"):format(require("pgolua.assets." .. name))
  end
  -- With no "<" in it, no name can end the element that holds the data.
  local parts = { data = data:gsub("<", "\\u003c"), style = require "pgolua.assets.page.css" }
  parts.scripts = table.concat(scripts, "\n")
  return (require("pgolua.assets.page.html"):gsub("{{(%a+)}}", parts))
end

---@type pgolua.Format
return { extension = ".html", depth = "method", report = render }
