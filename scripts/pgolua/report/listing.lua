-- The report of `inspect`: as data, which is its JSON, and as lines of text made from that data.
local core = require "pgolua.core"

local object = core.json.object

local listing = {}

listing.KEYS = { "files", "types", "methods", "bodies", "il_bytes", "instructions", "regions", "blocks" }
local ASSEMBLY_KEYS = { "name", "path", table.unpack(listing.KEYS) }
local METHOD_KEYS =
  { "name", "assembly", "token", "il_bytes", "native_bytes", "max_stack", "init_locals", "locals", "regions", "blocks" }
local REGION_KEYS = { "kind", "try_start", "try_end", "filter_start", "handler_start", "handler_end" }
local BLOCK_KEYS = { "offset", "size", "successors", "predecessors", "dead", "count", "edges", "file", "line" }
-- These are so many that each kind shares one metatable.
local INSTRUCTION = getmetatable(object({}, { "offset", "opcode", "operand" }))
local BLOCK, METHOD = getmetatable(object({}, BLOCK_KEYS)), getmetatable(object({}, METHOD_KEYS))

---@param report table
---@param modules pgolua.Module[]
---@param censuses pgolua.Census[]
function listing.add_summary(report, modules, censuses)
  report.files, report.assemblies = #modules, {}
  for index, census in ipairs(censuses) do
    local entry = object({ name = modules[index].name, path = modules[index].path }, ASSEMBLY_KEYS)
    for name, count in pairs(census) do
      report[name], entry[name] = (report[name] or 0) + count, count
    end
    report.assemblies[index] = entry
  end
end

---@param entry table
---@param method pgolua.Method
---@param lines? pgolua.SourceLines
local function add_blocks(entry, method, lines)
  entry.blocks = core.list_blocks(method.body, BLOCK)
  if lines and lines:of(method.module) then
    for _, block in ipairs(entry.blocks) do
      block.file, block.line = lines:find(method, block.offset)
    end
  end
end

---@param body pgolua.Body
---@param scope pgolua.Scope
---@param token integer of its method
---@return string[]
local function spell_locals(body, scope, token)
  local is_spelled, texts =
    pcall(require("pgolua.edit.spelling").locals, scope, (select(2, scope.view.tables:body(token))))
  texts = is_spelled and texts or {}
  for index, type in ipairs(is_spelled and {} or body.locals) do
    texts[index] = type.name
  end
  return texts
end

---Types and members are spelled so that `pgolua.edit` reads them back. What is malformed has only its plain name.
---@param entry table
---@param method pgolua.Method
---@param view pgolua.View
---@param shadowed? integer[] with these, the engine spells what is usual; it sees no edits
local function add_il(entry, method, view, shadowed)
  local body, speller = assert(method.body), nil
  local function scope()
    return require("pgolua.edit.types").scope(view, method.token)
  end
  local function spell(token)
    speller = speller or require("pgolua.edit.spelling").speller(scope())
    return speller(token)
  end
  entry.max_stack, entry.init_locals, entry.regions = body.max_stack, body.init_locals, body.regions
  entry.locals = core.list_locals(body, shadowed) or spell_locals(body, scope(), method.token)
  local catch_types = entry.regions[1] and view.tables:body(method.token)
  for index, region in ipairs(entry.regions) do
    object(region, REGION_KEYS).catch_type = region.catch_type
      and (spell(assert(catch_types)[index]) or region.catch_type.name)
  end
  entry.instructions = core.list_instructions(body, INSTRUCTION, spell, shadowed)
end

---@param method pgolua.Method
local function read_body(method)
  return method.body
end

---@class pgolua.ListingDetail
---@field il? boolean
---@field blocks? boolean
---@field weights? pgolua.NativeWeights
---@field lines? pgolua.SourceLines
---@field shadowed? integer[] for methods of one module that has no edits, its `spelling.shadowed`; it makes `il` quick

---@param methods pgolua.Method[] of one program
---@param detail pgolua.ListingDetail
---@param view? pgolua.View through which edited names are seen
---@return table[]
function listing.describe(methods, detail, view)
  local View = detail.il and require "pgolua.edit.view"
  local entries, workspace =
    {}, view and view.workspace or View and methods[1] and View.new_workspace(methods[1].program)
  for index, method in ipairs(methods) do
    local is_valid, result = pcall(read_body, method) -- asking `invalid_il` first would decode each body twice
    local entry = { name = tostring(method), assembly = method.module.name, token = method.token }
    if not is_valid then
      entry.invalid_il = method.invalid_il or error(result, 0)
    end
    local body = is_valid and result or nil
    entry.il_bytes = body and body.size
    if body and detail.blocks then
      add_blocks(entry, method, detail.lines)
    end
    if body and View and workspace then
      add_il(entry, method, View.of(workspace, method.module), detail.shadowed)
    end
    if detail.weights then
      entry.native_bytes, entry.native, entry.inlined = detail.weights:of(method)
    end
    entries[index] = setmetatable(entry, METHOD)
  end
  return entries
end

---@param offset integer
local function label(offset)
  return ("IL_%04x"):format(offset)
end

---@param word string
---@param offsets integer[]
local function edges(word, offsets)
  local labels = {}
  for index, offset in ipairs(offsets) do
    labels[index] = label(offset)
  end
  return #labels == 0 and "" or (", %s %s"):format(word, table.concat(labels, " "))
end

---@param block table
local function block_line(block)
  local size = block.size == 1 and "1 byte" or block.size .. " bytes"
  return ("  block %s: %s%s%s%s%s"):format(
    label(block.offset),
    size,
    edges("from", block.predecessors),
    edges("to", block.successors),
    block.count and (", count %d"):format(block.count) or "",
    block.dead and ", dead" or ""
  )
end

---@param region table
local function region_line(region)
  local subject = region.catch_type or region.filter_start and label(region.filter_start) .. " handler"
  local try = label(region.try_start) .. ".." .. label(region.try_end)
  local handler = label(region.handler_start) .. ".." .. label(region.handler_end)
  return ("  try %s %s %s%s"):format(try, region.kind, subject and subject .. " " or "", handler)
end

---Whether the method has memory of its own that starts with no value.
---@param method table
local function skips_zeroing(method)
  local has_memory = method.locals and method.locals[1]
  for _, instruction in ipairs(not method.init_locals and method.instructions or {}) do
    has_memory = has_memory or instruction.opcode == "localloc"
  end
  return has_memory and not method.init_locals
end

---@param lines string[]
---@param method table
local function add_native_lines(lines, method)
  lines[#lines + 1] = #method.native == 0 and "  no native code" or nil
  for _, body in ipairs(method.native) do
    local instance = body.name and " for " .. body.name or ""
    lines[#lines + 1] = ("  native 0x%X: %d bytes%s"):format(body.rva, body.size, instance)
    for _, block in ipairs(body.blocks) do
      lines[#lines + 1] = ("    %-14s %6d"):format("block " .. label(block.offset), block.bytes)
    end
    for _, part in ipairs { "prolog", "epilog", "unmapped" } do
      lines[#lines + 1] = body[part] > 0 and ("    %-14s %6d"):format(part, body[part]) or nil
    end
  end
  for _, name in ipairs(method.inlined) do
    lines[#lines + 1] = "  inlined " .. name
  end
end

---@param lines string[]
---@param method table
local function add_method_lines(lines, method)
  lines[#lines + 1] = method.name
  for _, cause in ipairs(method.changed_by or {}) do
    lines[#lines + 1] = "  changed by " .. cause
  end
  lines[#lines + 1] = skips_zeroing(method) and "  locals uninitialized" or nil
  if method.invalid_il then
    lines[#lines + 1] = "  invalid IL: " .. method.invalid_il
  end
  if method.native then
    add_native_lines(lines, method)
  end
  for index, type in ipairs(method.locals or {}) do
    lines[#lines + 1] = ("  local %d: %s"):format(index - 1, type)
  end
  for _, region in ipairs(method.regions or {}) do
    lines[#lines + 1] = region_line(region)
  end
  local blocks, next_block = method.blocks or {}, 1
  for _, instruction in ipairs(method.instructions or {}) do
    if blocks[next_block] and blocks[next_block].offset == instruction.offset then
      lines[#lines + 1], next_block = block_line(blocks[next_block]), next_block + 1
    end
    local operand = instruction.operand
    lines[#lines + 1] = (operand and "    IL_%04x: %s %s" or "    IL_%04x: %s"):format(
      instruction.offset,
      instruction.opcode,
      operand
    )
  end
  for index = next_block, #blocks do
    lines[#lines + 1] = block_line(blocks[index])
  end
end

---@param report table
---@return string[]
function listing.lines(report)
  local lines = {}
  for _, method in ipairs(report.files and (report.listing or {}) or report.methods) do
    add_method_lines(lines, method)
  end
  for _, name in ipairs(report.files and listing.KEYS or {}) do
    lines[#lines + 1] = ("%-13s %10d"):format(name == "il_bytes" and "IL bytes" or name, report[name])
  end
  if report.invalid_bodies then
    lines[#lines + 1] = ("%-13s %10d"):format("invalid IL", report.invalid_bodies)
  end
  lines[#lines + 1] = report.native_bytes and ("%-13s %10d"):format("native bytes", report.native_bytes) or nil
  return lines
end

local workspaces = setmetatable({}, { __mode = "k" })

---What `method:il()` gives.
---@param method pgolua.Method
---@return string?
function listing.il_of(method)
  if not method.body then
    return nil
  end
  local View, program, lines = require "pgolua.edit.view", method.program, {}
  workspaces[program] = workspaces[program] or View.new_workspace(program)
  add_method_lines(lines, listing.describe({ method }, { il = true }, View.of(workspaces[program], method.module))[1])
  return table.concat(lines, "\n")
end

return listing
