-- A size report as one ranked table, for text and Markdown. Its rows add up to its last.
local escape = require "pgolua.report.escape"
local figures = require "pgolua.internal.text.figures"
local nodes = require "pgolua.report.nodes"

local size_table = {}

local TITLES = { il = "IL", never = "Never run" }

---@param word string
local function title_of(word)
  return TITLES[word] or word:gsub("^.", string.upper)
end

---@param number integer
local function signed(number)
  return (number > 0 and "+" or "") .. figures.grouped(number)
end

---How far a node moved: bytes that changed only their content still count for something.
---@param node pgolua.SizeNode
local function change_of(node)
  local growth = assert(node.growth)
  local has_moved = growth.il | growth.metadata | growth.resources | growth.native ~= 0
  return math.max(math.abs(growth.bytes), has_moved and 0.5 or 0)
end

---@param node pgolua.SizeNode
local function size_of(node)
  return math.abs(node.bytes)
end

---The heaviest rows, and the sum of the others. Only rows that can be among the first are sorted.
---@param rows pgolua.SizeRow[]
---@param top integer
---@param weigh fun(node: pgolua.SizeNode): number
---@return pgolua.SizeRow[] shown
---@return pgolua.SizeNode rest
---@return integer hidden
local function rank(rows, top, weigh)
  local shown, rest, hidden, floor = {}, nodes.zeroed(), 0, -1
  local function hide(row)
    nodes.add(rest, row.node)
    hidden = hidden + 1
  end
  local function cut()
    table.sort(shown, function(a, b)
      return a.weight > b.weight or (a.weight == b.weight and a.order < b.order)
    end)
    while #shown > top do
      hide(table.remove(shown))
      floor = shown[top].weight
    end
  end
  for _, row in
    ipairs(rows --[[@as table[] ]])
  do
    local weight = weigh(row.node)
    if weight > floor and (weight > 0 or not row.node.growth) then
      row.weight, shown[#shown + 1] = weight, row
      if #shown // 2 > top then
        cut()
      end
    else
      hide(row)
    end
  end
  cut()
  return shown, rest, hidden
end

---@param row pgolua.SizeRow
---@param names_file boolean
local function name_of(row, names_file)
  local node = row.node
  local name = row.type and row.type ~= node and row.type.name .. (node.kind == "method" and "::" or " ") or ""
  name = name .. (node.path or node.name) .. (node.kind == "resource" and " (resource)" or "")
  name = name .. (names_file and node ~= row.file and " in " .. row.file.path or "")
  return escape.printable(name .. (node.status and " (" .. node.status .. ")" or ""))
end

---Among many files, native libraries and tables would crowd out the types or methods that were asked for.
---@param report pgolua.SizeReport
---@return pgolua.SizeRow[] rows
---@return pgolua.SizeNode? outside the sum of what was left out
local function rows_to_rank(report)
  local all = nodes.rows(report)
  if report.by == "assembly" or report.totals.growth or #report.assemblies == 1 then
    return all
  end
  local rows, outside = {}, nodes.zeroed()
  for _, row in ipairs(all) do
    if row.node.kind == report.by then
      rows[#rows + 1] = row
    else
      nodes.add(outside, row.node)
    end
  end
  return rows, outside
end

---@class pgolua.SizeCells
---@field titles string[] of the figures; the name follows them
---@field name_title string
---@field rows {figures: string[], name: string}[] the last is the total

---@param report pgolua.SizeReport
---@param top integer
---@return pgolua.SizeCells
function size_table.cells(report, top)
  local totals, whole = report.totals, math.max(nodes.unpacked_bytes(report), 1)
  local cells = { titles = totals.growth and { "Growth", "Now" } or { "Bytes", "Share" }, rows = {} }
  local heats = totals.heat and nodes.HEATS or {}
  for _, words in ipairs { nodes.CONTENTS, heats } do
    for _, word in ipairs(words) do
      cells.titles[#cells.titles + 1] = title_of(word)
    end
  end
  local function add(node, name)
    local sizes, show = totals.growth and node.growth or node, totals.growth and signed or figures.grouped
    local second = totals.growth and figures.grouped(node.bytes) or ("%.1f%%"):format(100 * node.bytes / whole)
    local row = { show(sizes.bytes), second }
    for _, content in ipairs(nodes.CONTENTS) do
      row[#row + 1] = sizes[content] ~= 0 and show(sizes[content]) or "-"
    end
    for _, state in ipairs(heats) do
      row[#row + 1] = node.heat and node.heat[state] > 0 and figures.grouped(node.heat[state]) or "-"
    end
    cells.rows[#cells.rows + 1] = { figures = row, name = name }
  end
  local rows, outside = rows_to_rank(report)
  local shown, rest, hidden = rank(rows, top, totals.growth and change_of or size_of)
  for _, row in ipairs(shown) do
    add(row.node, name_of(row, #report.assemblies > 1))
  end
  if hidden > 0 then
    add(rest, ("[%s]"):format(figures.counted(hidden, "other")))
  end
  if outside then
    add(outside, ("[outside any %s]"):format(report.by))
  end
  add(totals, "[total]")
  cells.name_title = report.by == "assembly" and "File" or title_of(report.by)
  return cells
end

---@param report pgolua.SizeReport
---@param top integer
---@return string[]
function size_table.lines(report, top)
  local cells, widths, lines = size_table.cells(report, top), {}, {}
  table.insert(cells.rows, 1, { figures = cells.titles, name = cells.name_title })
  for _, row in ipairs(cells.rows) do
    for column, text in ipairs(row.figures) do
      widths[column] = math.max(widths[column] or 0, #text)
    end
  end
  for index, row in ipairs(cells.rows) do
    local padded = {}
    for column, text in ipairs(row.figures) do
      padded[column] = (" "):rep(widths[column] - #text) .. text
    end
    lines[index] = table.concat(padded, "  ") .. "  " .. row.name
  end
  return lines
end

return size_table
