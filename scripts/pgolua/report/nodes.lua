-- The nodes of a size report: sums, depths, and the flat rows that tables show.
local nodes = {}

nodes.DEPTHS = { "assembly", "namespace", "type", "method" }
nodes.DEPTH_OF = { assembly = 1, namespace = 2, type = 3, method = 4 }
nodes.CONTENTS = { "il", "metadata", "resources", "native", "other" }
nodes.SIZES = { "bytes", table.unpack(nodes.CONTENTS) }
nodes.HEATS = { "hot", "cold", "never" }

---@param fields? table
---@return any fields with each size that it lacked set to zero
function nodes.zeroed(fields)
  fields = fields or {}
  for _, size in ipairs(nodes.SIZES) do
    fields[size] = fields[size] or 0
  end
  return fields
end

---Adds one node's figures to another's.
---@param sum pgolua.SizeNode
---@param node pgolua.SizeNode
function nodes.add(sum, node)
  sum.bytes, sum.il, sum.metadata = sum.bytes + node.bytes, sum.il + node.il, sum.metadata + node.metadata
  sum.resources, sum.native, sum.other =
    sum.resources + node.resources, sum.native + node.native, sum.other + node.other
  if node.growth then
    sum.growth = sum.growth or nodes.zeroed()
    nodes.add(sum.growth --[[@as any]], node.growth --[[@as any]])
  end
  if node.heat then
    local heat = sum.heat or { hot = 0, cold = 0, never = 0 }
    heat.hot, heat.cold, heat.never = heat.hot + node.heat.hot, heat.cold + node.heat.cold, heat.never + node.heat.never
    sum.heat = heat
  end
end

---Drops what lies below a depth.
---@param parent pgolua.SizeNode
---@param depth pgolua.SizeDepth
function nodes.prune(parent, depth)
  for _, node in ipairs(parent.children or {}) do
    if depth == "assembly" or node.kind == depth then
      node.children = nil
    end
    nodes.prune(node, depth)
  end
end

---A selector without the assembly, which it has only where it needs one.
---@param name string
---@return string
function nodes.without_assembly(name)
  return name:match "^%['.-'%](.*)" or name:match "^%b[](.*)" or name
end

---A method as the trees name it, with its type.
---@param method pgolua.Method
---@return string
function nodes.method_name(method)
  return nodes.without_assembly(tostring(method))
end

---A leaf, and what it lies in.
---@class pgolua.SizeRow
---@field node pgolua.SizeNode
---@field file pgolua.SizeNode the same as `node` when that is a whole file
---@field namespace? pgolua.SizeNode
---@field type? pgolua.SizeNode
---@field order integer its place in the tree

---The leaves of a report in the order of its tree. They add up to its total.
---@param report pgolua.SizeReport
---@return pgolua.SizeRow[]
function nodes.rows(report)
  local rows, count = {}, 0
  local function visit(node, file, namespace, type)
    namespace, type = node.kind == "namespace" and node or namespace, node.kind == "type" and node or type
    local children = node.children
    if not children then
      count = count + 1
      rows[count] = { node = node, file = file, namespace = namespace, type = type, order = count }
    end
    for index = 1, children and #children or 0 do
      visit(children[index], file, namespace, type)
    end
  end
  for _, file in ipairs(report.assemblies) do
    visit(file, file)
  end
  return rows
end

---What the files take when unpacked, which is what shares are of.
---@param report pgolua.SizeReport
---@return integer
function nodes.unpacked_bytes(report)
  local bytes = 0
  for _, file in ipairs(report.assemblies) do
    bytes = bytes + math.max(file.bytes, 0)
  end
  return bytes
end

return nodes
