-- A size report as CSV (RFC 4180), a row for each leaf of its tree.

---A spreadsheet runs a cell that starts with = + - or @ as a formula, even in quotes; an apostrophe keeps it text.
---It also drops an apostrophe that is there already, so that gets another.
---@param text string?
local function cell(text)
  text = require("pgolua.report.escape").printable(text or "")
  text = text:find "^ *[=+%-@']" and "'" .. text or text
  return text:find '[",;]' and '"' .. text:gsub('"', '""') .. '"' or text
end

---@param report pgolua.SizeReport
---@return string
local function render(report)
  local reports = require "pgolua.report"
  local growths, heats = report.totals.growth and reports.SIZES or {}, report.totals.heat and reports.HEATS or {}
  local titles = { "file", "namespace", "type", "name", "kind", table.unpack(reports.SIZES) }
  for _, size in ipairs(growths) do
    titles[#titles + 1] = size .. "_growth"
  end
  titles[#titles + 1] = growths[1] and "status"
  local lines = { table.concat(table.move(heats, 1, #heats, #titles + 1, titles), ",") }
  for _, row in ipairs(reports.leaves(report)) do
    local node = row.node
    local namespace, type = row.namespace and row.namespace.name, row.type and row.type.name
    ---@type (string|integer)[]
    local cells = { cell(row.file.path), cell(namespace), cell(type), cell(node.name), node.kind }
    for _, size in ipairs(reports.SIZES) do
      cells[#cells + 1] = node[size]
    end
    for _, size in ipairs(growths) do
      cells[#cells + 1] = node.growth[size]
    end
    cells[#cells + 1] = growths[1] and (node.status or "")
    for _, state in ipairs(heats) do
      cells[#cells + 1] = node.heat and node.heat[state] or 0
    end
    lines[#lines + 1] = table.concat(cells, ",")
  end
  return table.concat(lines, "\r\n") .. "\r\n"
end

---@type pgolua.Format
return { extension = ".csv", report = render }
