-- Reads a size report that `--format json` wrote, so that a build can be compared with one that is gone.
local nodes = require "pgolua.report.nodes"

local saved = {}

local KINDS =
  { assembly = true, file = true, namespace = true, type = true, method = true, resource = true, part = true }
local LARGEST, START_SIZE = 1 << 53, 64

---A build is a folder, or a binary file that can be mapped. So a pipe, as from `git show`, can only hold a report.
---@param path string
---@return boolean
function saved.is_report(path)
  local mode = require("lfs").attributes(path, "mode")
  local file <close> = mode == "file" and io.open(path, "rb") or nil
  local start = file and file:read(START_SIZE) or ""
  -- Before the brace there may be a byte-order mark, and the zeros of UTF-16.
  local is_json = path:lower():find "%.json$" or start:find "^[%s\0\xEF\xBB\xBF\xFE\xFF]*{"
  return mode == "named pipe" or mode ~= "directory" and is_json ~= nil
end

---@param given any
---@return string? problem
local function check_node(given)
  if type(given) ~= "table" or type(given.name) ~= "string" or not KINDS[given.kind] then
    return "has no name or no known kind"
  elseif type(given.path or "") ~= "string" or type(given.children or {}) ~= "table" then
    return "has a bad path or bad children"
  end
  local sum = 0
  for _, size in ipairs(nodes.SIZES) do
    if math.type(given[size]) ~= "integer" or given[size] > LARGEST or given[size] < -LARGEST then
      return ("has no whole number for %s"):format(size)
    end
    sum = sum + given[size]
  end
  return sum ~= 2 * given.bytes and "has sizes that do not add up to its bytes" or nil
end

---The build as it was then, without what that report said had gone since a still earlier one.
---@param list any[]
---@param place string
---@param path string
---@return pgolua.SizeNode[]
---@return pgolua.SizeNode sum
local function read_nodes(list, place, path)
  local read, sum = {}, nodes.zeroed()
  for index, given in ipairs(list) do
    local problem, children = check_node(given), nil
    if not problem and given.children then
      local inner
      children, inner = read_nodes(given.children, ("%s[%d].children"):format(place, index - 1), path)
      problem = inner.bytes ~= given.bytes and "is not the sum of its children" or nil
    end
    if problem then
      error(("%s: %s[%d] %s"):format(path, place, index - 1, problem), 0)
    elseif given.status ~= "removed" then
      local node = nodes.zeroed { name = given.name, kind = given.kind, path = given.path, children = children }
      given.growth, given.heat = nil, nil
      nodes.add(node, given)
      nodes.add(sum, given)
      read[#read + 1] = node
    end
  end
  return read, sum
end

---@param path string
---@return pgolua.SizeNode root whose children are the files
---@return pgolua.SizeDepth by
function saved.read(path)
  local document = require("pgolua.internal.files.json_file").read(path)
  if type(document) ~= "table" or type(document.assemblies) ~= "table" or not nodes.DEPTH_OF[document.by] then
    error(path .. ": not a size report; make one with `pgolua report --format json`", 0)
  end
  local children, root = read_nodes(document.assemblies, "assemblies", path)
  if root.bytes ~= document.total_bytes then
    error(path .. ": its assemblies do not add up to its total_bytes", 0)
  end
  root.name, root.kind, root.children = "[total]", "part", children
  return root, document.by
end

return saved
