-- A trace that is large enough for its reading to be shared between threads, and its samples to come in batches.
local dotnet = require "support.dotnet"
local files = require "support.files"
local nettrace = require "support.nettrace"
local pgo = require "pgolua"

local large = { SAMPLES = 300, DEPTH = 1000 }

---Every third method of CoreLib has run, with an id of N at the address N * 0x1000. The first is an instantiation.
---@param damage? fun(trace: table, id: integer) may add events after each method's
---@return string path
---@return pgolua.Method[] methods by id
function large.save(damage)
  local corelib, methods, pieces = pgo.open(dotnet.corelib), {}, {}
  local trace = nettrace.new():module(1, dotnet.corelib)
  -- Blocks are aligned, so whole words are set aside, to spare copying all the bytes for each event.
  local function set_aside()
    local size = #trace.bytes & ~3
    pieces[#pieces + 1], trace.bytes = trace.bytes:sub(1, size), trace.bytes:sub(size + 1)
  end

  methods[1] = corelib:methods "System.Collections.Generic.List<T>::Clear"()
  for method in corelib:methods() do
    if method.token % 3 == 0 and method ~= methods[1] then
      methods[#methods + 1] = method
    end
  end
  for id, method in ipairs(methods) do
    trace:body { id = id, address = id * 0x1000, token = method.token, name = "Some::Method" }
    if damage then
      damage(trace, id)
    end
    set_aside()
  end
  trace
    :type(51, corelib:types "System.Guid"().token, {})
    :type(50, corelib:types "System.Collections.Generic.List<T>"().token, { 51 })
  trace:details(1, 50, methods[1].token)

  local stack = {}
  for depth = 1, large.DEPTH do
    stack[depth] = depth * 0x1000 + 1
  end
  for _ = 1, large.SAMPLES do
    trace:samples(stack)
    set_aside()
  end
  return files.temp_file("large.nettrace", table.concat(pieces) .. trace:contents()), methods
end

return large
