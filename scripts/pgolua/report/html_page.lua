-- Puts a size report and the files in page/ together as one HTML page.
local json = require("pgolua.core").json
local nodes = require "pgolua.report.nodes"
local printable = require("pgolua.report.escape").printable

local html_page = {}

-- stylua: ignore
local SCRIPTS = {
  "d3-hierarchy.js", "model.js", "names.js", "address.js", "treemap.js", "table.js", "details.js", "main.js",
}
local KIND_LETTERS =
  { assembly = "a", file = "f", namespace = "n", type = "t", method = "m", resource = "r", part = "p" }
local STATUS_SIGNS = { added = "+", removed = "-" }

---@param sizes pgolua.Sizes
---@return string
local function contents(sizes)
  return ("\t%d\t%d\t%d\t%d\t%d"):format(sizes.il, sizes.metadata, sizes.resources, sizes.native, sizes.other)
end

---A line for each node, each parent before its children; page/model.js reads them. Only leaves have figures.
---@param report pgolua.SizeReport
---@param on_node fun(node: pgolua.SizeNode, parent: pgolua.SizeNode?, file: pgolua.SizeNode, number: integer)
---@return string
local function node_lines(report, on_node)
  local lines, has_heat = {}, report.totals.heat ~= nil
  local function add(node, parent, file, depth)
    local sign = STATUS_SIGNS[node.status] or ""
    local line = depth .. KIND_LETTERS[node.kind] .. sign .. "\t" .. printable(node.path or node.name)
    if not node.children then
      local heat = has_heat and node.heat
      line = line
        .. contents(node)
        .. (node.growth and contents(node.growth) or "")
        .. (heat and ("\t%d\t%d\t%d"):format(heat.hot, heat.cold, heat.never) or "")
    end
    lines[#lines + 1] = line
    on_node(node, parent, file, #lines)
    for _, child in ipairs(node.children or {}) do
      add(child, node, file, depth + 1)
    end
  end
  for _, file in ipairs(report.assemblies) do
    add(file, nil, file, 1)
  end
  return table.concat(lines, "\n")
end

---A line for each step, which names its node by number if the report has one.
---@param causes pgolua.Causes
---@param numbers table<string, table<string, integer>> of the nodes, by file and then by name; "" is the file's own
---@return table
local function describe_causes(causes, numbers)
  local lines, reasons, reason_numbers = {}, {}, {}
  for index, step in ipairs(causes.steps) do
    if not reason_numbers[step.reason] then
      reason_numbers[step.reason], reasons[#reasons + 1] = #reasons, printable(step.reason)
    end
    local number = (numbers[step.file] or {})[step.kind == "assembly" and "" or nodes.without_assembly(step.name)]
    lines[index] = ("%s\t%s\t%d\t%s\t%s\t%s"):format(
      number or (":" .. printable(step.name)),
      step.before or "",
      reason_numbers[step.reason],
      step.retained_bytes or "",
      step.referrer_count or "",
      table.concat(step.referrers or {}, " ")
    )
  end
  local described = { mode = causes.mode, assumed = causes.assumed, bytes = causes.bytes, reasons = reasons }
  described.steps = table.concat(lines, "\n")
  return described
end

---@param report pgolua.SizeReport
---@param title string
---@param other_title? string
---@param causes? pgolua.Causes
---@return string
function html_page.render(report, title, other_title, causes)
  local numbers = {}
  local data = { title = printable(title), has_heat = report.totals.heat ~= nil }
  data.against = report.totals.growth and printable(other_title or "the other build")
  data.nodes = node_lines(report, function(node, parent, file, number)
    if not causes or not file.path or node.status == "removed" then
      return
    elseif not parent then
      numbers[file.path] = { [""] = number }
    elseif node.kind == "type" or node.kind == "method" then
      numbers[file.path][node.kind == "type" and node.name or parent.name .. "::" .. node.name] = number
    end
  end)
  data.causes = causes and describe_causes(causes, numbers)
  local scripts = {}
  for index, name in ipairs(SCRIPTS) do
    scripts[index] = ("<script>\n%s\n</script>"):format(require("pgolua.assets." .. name))
  end
  -- With no "<" in it, no name can end the element that holds the data.
  local parts = { data = json.encode(data):gsub("<", "\\u003c"), style = require "pgolua.assets.page.css" }
  parts.scripts = table.concat(scripts, "\n")
  return (require("pgolua.assets.page.html"):gsub("{{(%a+)}}", parts))
end

return html_page
