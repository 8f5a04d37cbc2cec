-- What commands do with a thing once it has been read. A parser's mistake often shows only there.
local attempt = require("fuzz.target").attempt
local core = require "pgolua.core"

local uses = {}

local MOST_ITEMS = 200

local function getters_of(handle)
  return debug.getmetatable(handle).getters
end

---Reads every field of a handle.
function uses.fields(handle)
  attempt(tostring, handle)
  for _, getter in pairs(getters_of(handle)) do
    attempt(getter, handle)
  end
end

function uses.profile(profile, module)
  local program = module.program
  uses.fields(profile)
  for entry in profile:entries() do
    uses.fields(entry)
  end
  local bound <close> = profile:copy(program)
  bound:merge(profile, { program = program })
  bound:attach(program)
  bound:misfits(program)
  bound:generic_types(program)
  for _, method in pairs(bound:locate(program)) do
    for block in method:blocks() do
      uses.fields(block)
    end
  end
  for _, source in ipairs { profile, bound } do
    local has_mibc, mibc = attempt(source.to_mibc, source, "again.mibc")
    local has_ibc, ibc = attempt(source.to_ibc, source, "again.ibc", module)
    for _, written in pairs { has_mibc and mibc or nil, has_ibc and ibc or nil } do
      local is_read, again = pcall(core.read_profile, "again", written)
      assert(is_read, "fault: what was written is refused: " .. tostring(again))
      again:close()
    end
  end
end

local function use_map(code, number)
  local body, map = code:body(number), code:map(number)
  code:lookup(body.address + body.size // 2)
  for entry in map:entries() do
    map:chain_at(entry.offset)
    map:live_at(entry.offset)
  end
  return map:nodes(), map:call_sites(), map:spans(), map:sizes()
end

function uses.code(code)
  local profile <close> = core.new_profile()
  uses.fields(code)
  for number = 1, math.min(code.count, MOST_ITEMS) do
    attempt(use_map, code, number)
    attempt(function()
      code:add_to_profile(profile, code:body(number).method)
    end)
  end
  attempt(code.sizes, code)
end

---Steps a pass until it is done, and serves none of its requests.
function uses.finish(step, pass)
  repeat
  until not step(pass)
end

---Folds a module, trims it if there is a mode for its roots, and writes it into a folder.
---@param root? pgolua.RootMode
---@return pgolua.OutputResult
function uses.rewrite(module, root, folder, pdb)
  local plan <close> = module.program:plan()
  local folding = plan:fold_pass { infer = true, inline_constants = root ~= nil }
  local marker = root and folding:marker { keep_operators = true, records_implications = true, strip_security = true }
  if marker then
    marker:set_module(module, "link")
    local _ = module.is_ready_to_run and marker:keep_layouts(module)
  end
  for _, getter in ipairs(module:search("method", nil, "get_Off")) do
    folding:substitute(getter, "value", false, 1)
  end
  for _, inlinee in ipairs(module:search("method", "Flat", "Rate")) do
    folding:substitute(inlinee, "value", 3, 1)
  end
  if marker then
    local _ = marker:root(module, root, 1) or marker:root(module, "library", 1)
    uses.finish(marker.mark, marker)
    marker:warnings()
    marker:unresolved()
    marker:native_imports()
    marker:referrers(module.entry_point or module)
    marker:foreign_uses()
    marker:retained({ { module = module, bytes = module.size, native_bytes = 1 } }, {}, {})
  else
    uses.finish(folding.fold, folding)
  end
  folding:changes()
  folding:notes()
  local output = { module = module, target = folder .. "/out.dll", pdb_source = pdb }
  output.pdb_target = pdb and folder .. "/out.pdb"
  os.remove(folder .. "/out.dll")
  os.remove(folder .. "/out.pdb")
  plan:carry_native()
  return plan:write({ output })[1]
end

return uses
