-- Puts a size report and the files in page/ together as one HTML page.
local json = require("pgolua.core").json
local printable = require("pgolua.report.escape").printable

local html_page = {}

local SCRIPTS = { "d3-hierarchy.js", "model.js", "treemap.js", "table.js", "main.js" }
local KIND_LETTERS =
  { assembly = "a", file = "f", namespace = "n", type = "t", method = "m", resource = "r", part = "p" }

---A line for each node, each parent before its children; page/model.js reads them. Only leaves have figures.
---@param report pgolua.SizeReport
---@return string
local function node_lines(report)
  local lines = {}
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
---@param title string
---@param other_title? string
---@return string
function html_page.render(report, title, other_title)
  local data = json.encode {
    title = printable(title),
    against = report.totals.growth and printable(other_title or "the other build"),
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

return html_page
