-- A profile as `profile show` reports it.
local SourceLines = require "pgolua.internal.source_lines"
local json = require("pgolua.core").json
local printable = require("pgolua.report.escape").printable

local listing = {}

local ALL = require("pgolua.profile").ALL
local REPORT_KEYS = {
  "format",
  "partial",
  "runs",
  "scenarios",
  "config",
  "totals",
  "policies",
  "coverage",
  "methods",
  "methods_left_out",
  "notes",
}
local METHOD_KEYS = { "name", "assembly", "token", "mask", "flags", "weight", "order", "unresolved" }
local BLOCK_KEYS = { "offset", "size", "count", "edges", "file", "line" }
local POLICY_KEYS = { "name", "hot", "cold", "dropped", "rewritten", "unchanged" }
local DETAILS, BLOCK_DETAILS = { "callees", "blocks", "edges", "histograms" }, { "blocks", "edges" }
local TOTALS = {
  { "instrumented", "with counts" },
  { "unresolved", "unresolved" },
  { "stubs", "stubs" },
  { "slots", "slots" },
  { "dropped", "dropped" },
}

---@param entry pgolua.Entry
---@param details string[]
---@return table
local function describe_entry(entry, details)
  local method = json.object({
    name = entry.name,
    assembly = entry.assembly,
    token = entry.token,
    mask = entry.mask,
    flags = entry.flags,
    weight = entry.weight,
    order = entry.order,
    unresolved = entry.unresolved or nil,
  }, METHOD_KEYS)
  for _, detail in ipairs(details) do
    method[detail] = entry[detail]
  end
  for _, callee in ipairs(method.callees or {}) do
    callee.entry = nil
  end
  return method
end

---@param entry pgolua.Entry
---@param with_counts? boolean
---@return table
function listing.method(entry, with_counts)
  return describe_entry(entry, with_counts and DETAILS or {})
end

---Every block and edge, with the counts of the attached profile; nil when none is known.
---@param method pgolua.Method
---@param lines pgolua.SourceLines
---@return table[]?
local function flow_of(method, lines)
  local flow, is_known = {}, false
  for block in method:blocks() do
    local edges, weights = {}, block.weights
    for index, successor in ipairs(block.successors) do
      edges[index] = json.object({ target = successor.offset, count = weights[successor] }, { "target" })
    end
    flow[#flow + 1] = json.object({ offset = block.offset, size = block.size, count = block.count }, BLOCK_KEYS)
    flow[#flow].file, flow[#flow].line = lines:find(method, block.offset)
    flow[#flow].edges, is_known = edges, is_known or block.count ~= nil
  end
  return is_known and flow or nil
end

---@param profile pgolua.Profile
---@param options pgolua.DescribeOptions
---@return table
function listing.describe(profile, options)
  local program = options.program
  local report = json.object({
    format = profile.format,
    partial = profile.partial,
    runs = profile.runs,
    scenarios = profile.scenarios,
    config = json.object(profile.config),
    totals = profile.totals,
    notes = options.verbose and profile.notes or nil,
    coverage = options.coverage,
  }, REPORT_KEYS)
  for index, tally in ipairs(options.policies or {}) do
    report.policies = report.policies or {}
    report.policies[index] = json.object(tally, POLICY_KEYS)
  end
  if not options.summary then
    local entries, left_out = require("pgolua.profile.choosing").entries(profile, options)
    local lines = SourceLines.new(options.warn or require("pgolua.internal.text.messages").warn)
    local details = options.counts and DETAILS or options.blocks and BLOCK_DETAILS or nil
    report.methods, report.methods_left_out = {}, left_out > 0 and left_out or nil
    local methods, shown = program and details and profile:locate(program) or {}, {}
    for index, entry in ipairs(entries) do
      local described, method = describe_entry(entry, details or {}), methods[entry]
      if method and not shown[method] and (described.blocks[1] or described.edges[1]) then
        described.flow, shown[method] = flow_of(method, lines), true
      end
      report.methods[index] = described
    end
  end
  return report
end

---@param mask integer
---@return string
function listing.mask_text(mask)
  return mask == ALL and "all" or ("0x%X"):format(mask)
end

---@param weight number
---@return string
function listing.weight_text(weight)
  return (math.type(weight) == "integer" and "%d" or "%.6g"):format(weight)
end

---The commonest first.
---@param histogram pgolua.Histogram
---@return string
local function samples_text(histogram)
  local counts, distinct = {}, {}
  for _, sample in ipairs(histogram.samples) do
    distinct[#distinct + 1] = not counts[sample] and sample or nil
    counts[sample] = (counts[sample] or 0) + 1
  end
  table.sort(distinct, function(left, right)
    return counts[left] > counts[right] or counts[left] == counts[right] and left < right
  end)
  for index, sample in ipairs(distinct) do
    distinct[index] = ("%d x %s"):format(counts[sample], sample)
  end
  distinct[#distinct + 1] = histogram.unknown > 0 and histogram.unknown .. " unknown" or nil
  return #distinct > 0 and table.concat(distinct, ", ") or "none"
end

---@param method table
---@param add fun(format: string, ...: any)
local function add_method(method, add)
  local mask, weight = listing.mask_text(method.mask), listing.weight_text(method.weight)
  add("%10s  %08X  %10s  %s%s", mask, method.flags, weight, method.name, method.unresolved and "  (unresolved)" or "")
  for _, callee in ipairs(method.callees or {}) do
    add("%32d    calls %s", callee.weight, callee.name)
  end
  for _, block in ipairs(method.flow or {}) do
    local edges = {}
    for index, edge in ipairs(block.edges) do
      edges[index] = ("IL_%04X (%s)"):format(edge.target, edge.count or "?")
    end
    add(
      "%32s    block IL_%04X%s%s%s",
      block.count or "?",
      block.offset,
      edges[1] and " -> " or "",
      table.concat(edges, ", "),
      block.file and (" at %s:%d"):format(block.file, block.line) or ""
    )
  end
  for _, block in ipairs(not method.flow and method.blocks or {}) do
    add("%32d    block IL_%04X", block.count, block.offset)
  end
  for _, edge in ipairs(not method.flow and method.edges or {}) do
    add("%32d    edge IL_%04X -> IL_%04X", edge.count, edge.offset, edge.target)
  end
  for _, histogram in ipairs(method.histograms or {}) do
    add("%32d    %ss at IL_%04X: %s", histogram.count, histogram.kind, histogram.offset, samples_text(histogram))
  end
end

---@param report table
---@return string
local function headline(report)
  local parts = { report.totals.methods .. (report.totals.methods == 1 and " method" or " methods") }
  for _, total in ipairs(TOTALS) do
    parts[#parts + 1] = report.totals[total[1]] > 0 and report.totals[total[1]] .. " " .. total[2] or nil
  end
  parts[#parts + 1] = report.runs > 0 and report.runs .. (report.runs == 1 and " run" or " runs") or nil
  parts[#parts + 1] = report.partial and "partial" or nil
  return (report.output and report.output .. ": " or "") .. table.concat(parts, ", ")
end

---@param report table
---@return string[]
function listing.lines(report)
  local lines, keys = { headline(report) }, {}
  local function add(format, ...)
    lines[#lines + 1] = printable(format:format(...))
  end
  for _, scenario in ipairs(report.scenarios) do
    add("scenario 0x%X: %s", scenario.mask, scenario.name)
  end
  for key in pairs(report.config) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  for _, key in ipairs(keys) do
    add("%s: %s", key, report.config[key])
  end
  for _, policy in ipairs(report.policies or {}) do
    local parts = {}
    for index = 2, #POLICY_KEYS do
      local kind = POLICY_KEYS[index]
      parts[#parts + 1] = policy[kind] > 0 and policy[kind] .. " " .. kind or nil
    end
    add("policy %s: %s", policy.name, parts[1] and table.concat(parts, ", ") or "no methods")
  end
  if report.coverage then
    require("pgolua.profile.coverage").write(report.coverage, add, report.notes ~= nil)
  end
  for _, note in ipairs(report.notes or {}) do
    add("note: %s", note)
  end
  if report.methods and #report.methods > 0 then
    add("%10s  %-8s  %10s  %s", "mask", "flags", "weight", "method")
  end
  for _, method in ipairs(report.methods or {}) do
    add_method(method, add)
  end
  if report.methods_left_out then
    add("and %d more", report.methods_left_out)
  end
  return lines
end

return listing
