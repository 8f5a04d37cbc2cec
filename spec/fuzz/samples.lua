-- The files that targets start from, all built from the other specs' fixtures.
local csharp = require "support.csharp"
local files = require "support.files"
local nettrace = require "support.nettrace"
local pgo = require "pgolua"

local samples = {}

---Copies a file into a folder, under its own name or another.
function samples.copy(path, folder, name)
  return files.write(folder .. "/" .. (name or files.basename(path)), files.read(path))
end

function samples.contents(paths)
  local contents = {}
  for index, path in ipairs(paths) do
    contents[index] = files.read(path)
  end
  return contents
end

function samples.pdb_of(assembly)
  return (assembly:gsub("%.dll$", ".pdb"))
end

function samples.shop()
  return csharp.compile { name = "shop", sources = { "spec/fixtures/api/Shop.cs" } }
end

---A program of one shipping file, whose module comes second. Raises if that does not open.
function samples.open(path)
  local program = pgo.program(1)
  local module, problem = program:open(program:add(path, files.basename(path):match "^(.*)%.", true))
  if not module then
    program:close()
    error(problem, 0)
  end
  return program, module
end

---A trace about the first methods of a module. A recorded one has megabytes of names, which would waste mutations.
function samples.trace(path, pointer_size)
  local trace = nettrace.new({ pointer_size = pointer_size }):runtime(10):module(1, path)
  trace:type(7, 0x02000002, {}):type(8, 0x02000003, { 7 })
  for id = 1, 3 do
    trace:details(id, 6 + id, 0x06000000 + id)
    trace:il_map(id, { { 0, -2 }, { 4, 0 }, { 9, 6 }, { 30, -3 } })
    trace:body { id = id, address = id * 0x1000, token = 0x06000000 + id, name = "Shop.Till::Total" }
  end
  trace:rich_map(1, { { 1, -1, 1, 0 }, { 2, 6, 0, 2 }, { 3, 9, 0, 0 } }, { { 0, 0, 0 }, { 0, 1, 8 }, { 2, 2, 12 } })
  local counts = "\12\x80\x84\2\xC1" .. string.pack(">i8", 1 << 40) .. "\2\10\x7F" .. "\4\xBF\x7D"
  trace:counts(1, 0, false, counts:sub(1, 7)):counts(1, 1, true, counts:sub(8))
  -- A row in the compressed form, of the first type: the runtime's version again.
  trace:block("EventBlock", string.pack("<I2I2I8I8", 20, 1, 0, 0) .. "\x8F\1\0\2\0\2\0\5\20" .. ("\0"):rep(20))
  return trace:samples({ 0x1008, 0x2010, 0x3005 }, { times = 2 }):contents()
end

---A profile that uses every field, for the methods of a module.
function samples.profile(module)
  local profile, previous = pgo.profile.new(), nil
  for method in module:methods() do
    local entry = profile:add(method)
    entry.mask, entry.weight, entry.order = profile:scenario "start", 2.5, #profile
    for block in method:blocks() do
      entry:add_block(block.offset, 3)
      entry:add_edge(block.offset, block.successors[1] and block.successors[1].offset or 0, 3)
    end
    entry:add_callee(previous or entry, 4)
    previous = entry
  end
  return profile
end

return samples
