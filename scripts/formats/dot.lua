-- Graphs for Graphviz: the blocks of methods, and the chains that keep items.

local HEADER = {
  '  graph [fontname="monospace", fontsize=11, labeljust=l];',
  '  node [shape=box, fontname="monospace", fontsize=10, style=filled, fillcolor=white];',
  '  edge [fontname="monospace", fontsize=9];',
}
local DEAD = ', style="filled,dashed", fillcolor="#eeeeee", color="#888888", fontcolor="#888888"'
local LONGEST_LINE = 200

---A label of left-aligned lines. Graphviz expands backslash codes and HTML entities, and limits a string's length.
---@param lines string[]
---@return string
local function label(lines)
  local quoted = {}
  for index, line in ipairs(lines) do
    line = require("pgolua.report.escape").printable(line)
    local cut = utf8.offset(line, LONGEST_LINE + 1)
    line = cut and cut <= #line and line:sub(1, cut - 1) .. "..." or line
    quoted[index] = '"' .. line:gsub('[\\"]', "\\%0"):gsub("&", "&amp;") .. '\\l"'
  end
  return "label=" .. table.concat(quoted, " + ")
end

---@param lines string[]
local function graph(lines)
  return ("digraph {\n%s\n%s}"):format(table.concat(HEADER, "\n"), table.concat(lines))
end

---@param block table
---@param hottest integer
local function style_of(block, hottest)
  if block.dead then
    return DEAD
  elseif block.count == 0 then
    return ', fillcolor="#dbe9f6"'
  end
  local warmth = block.count and math.log(block.count + 1.0) / math.log(hottest + 1.0)
  return warmth and (', fillcolor="0.05 %.2f 1"'):format(0.1 + 0.5 * warmth) or ""
end

---The lines of each block, by its offset.
---@param method table
---@return table<integer, string[]>
local function texts_by_block(method)
  local figure, texts, current = require("pgolua.report").figure, {}, nil
  for _, block in ipairs(method.blocks) do
    local count = block.count and ", ran " .. figure(block.count, "time") or ""
    local size = figure(block.size, "byte")
    texts[block.offset] = { ("IL_%04x: %s%s%s"):format(block.offset, size, count, block.dead and ", dead" or "") }
  end
  for _, instruction in ipairs(method.instructions or {}) do
    current = texts[instruction.offset] or current
    current[#current + 1] = "  " .. instruction.opcode .. (instruction.operand and " " .. instruction.operand or "")
  end
  return texts
end

---@param lines string[]
---@param method table
---@param number integer
local function add_method(lines, method, number)
  local texts, hottest, is_dead = texts_by_block(method), 0, {}
  for _, block in ipairs(method.blocks) do
    hottest, is_dead[block.offset] = math.max(hottest, block.count or 0), block.dead
  end
  local function add_edge(from, to, attributes)
    lines[#lines + 1] = ("    m%d_%d -> m%d_%d [%s];\n"):format(number, from, number, to, attributes)
  end
  lines[#lines + 1] = ("  subgraph cluster_%d {\n    %s;\n"):format(number, label { method.name })
  for _, block in ipairs(method.blocks) do
    local text, counts = label(texts[block.offset]), {}
    lines[#lines + 1] = ("    m%d_%d [%s%s];\n"):format(number, block.offset, text, style_of(block, hottest))
    for _, edge in ipairs(block.edges or {}) do
      counts[edge.target] = label { " " .. require("pgolua.report").figure(edge.count) }
    end
    for _, target in ipairs(block.successors) do
      local style = (block.dead or is_dead[target]) and 'style=dashed, color="#888888" ' or ""
      add_edge(block.offset, target, style .. (counts[target] or ""))
    end
  end
  for _, region in ipairs(method.regions or {}) do
    add_edge(region.try_start, region.filter_start or region.handler_start, "style=dotted " .. label { region.kind })
  end
  lines[#lines + 1] = "  }\n"
end

---@param report table
local function flow_graphs(report)
  local lines = {}
  for number, method in ipairs(report.listing or report.methods) do
    if method.blocks then
      add_method(lines, method, number)
    end
  end
  return graph(lines)
end

---Chains share the nodes and edges that they have in common.
---@param report table
local function why_graph(report)
  local lines, ids, count, drawn = {}, {}, 0, {}
  local function add_once(line)
    lines[#lines + 1], drawn[line] = not drawn[line] and line or nil, true
  end
  local function node(name, assembly)
    local key = assembly .. "\0" .. name
    if not ids[key] then
      count = count + 1
      ids[key] = "n" .. count
      add_once(("  %s [%s];\n"):format(ids[key], label { name, assembly ~= "" and assembly or nil }))
    end
    return ids[key]
  end
  for _, item in ipairs(report.items) do
    local last = item.root and node(item.root, "")
    if last then
      add_once(("  %s [shape=note];\n"):format(last))
    end
    for place, step in ipairs(item.chain) do
      local id = node(step.name, step.assembly)
      add_once(
        ("  %s -> %s [%s];\n"):format(last, id, label { place == 1 and " roots" or " " .. (step.reason or "keeps") })
      )
      last = id
    end
    local fate = not item.kept and label { item.name, item.ships and "is removed" or "is no part of the output" }
    add_once(
      ("  %s [%s];\n"):format(last or node(item.name, item.assembly), fate and fate .. DEAD or 'fillcolor="#ffe2b8"')
    )
  end
  return graph(lines)
end

---@type pgolua.Format
return { ["inspect --blocks"] = flow_graphs, ["trim --why"] = why_graph }
