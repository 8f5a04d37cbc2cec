-- Calls everything in `core` and its classes. The input chooses each function and its arguments: mostly of the types
-- that the stubs name, else odd values and handles that are closed, of another class or of another program.
local Choices = require "fuzz.api.choices"
local Pool = require "fuzz.api.pool"
local core = require "pgolua.core"
local examples = require "fuzz.api.examples"
local files = require "support.files"
local lfs = require "lfs"
local samples = require "fuzz.samples"
local stubs = require "fuzz.api.stubs"
local uses = require "fuzz.uses"

require "pgolua.native"

local MOST_CALLS = 100
-- These run programs, change the process, make folders anywhere, or could replace the samples.
-- stylua: ignore
local LEFT_OUT = {
  spawn = true, stock = true, start_counting = true, progress = true, temporary_folder = true,
  provisional_folder = true, exchange = true, set_mode = true, save = true, capture = true, share = true,
}

local function add_functions(list, class, functions)
  for name, value in pairs(functions) do
    if type(value) == "function" and not LEFT_OUT[name] then
      list[#list + 1] = { key = (class or "") .. "." .. name, class = class, name = name, call = value }
    elseif type(value) == "table" and not class and name ~= "classes" then
      add_functions(list, nil, value)
    end
  end
end

local function add_operators(list, class)
  local operators = {
    tostring = tostring,
    length = function(handle)
      return #handle
    end,
    equals = function(handle, other)
      return handle == other
    end,
    forget = function()
      collectgarbage "step"
    end,
    -- Collection can start inside any binding that allocates.
    close_when_collected = function(handle)
      setmetatable({}, {
        __gc = function()
          pcall(handle.close, handle)
        end,
      })
    end,
  }
  add_functions(list, class, operators)
  for name in pairs(debug.getregistry()["pgolua." .. class].getters) do
    local function get_or_set(handle, value)
      if value ~= nil then
        handle[name] = value
      end
      return handle[name]
    end
    add_functions(list, class, { [name] = get_or_set })
  end
end

local function all_functions()
  local list = {}
  add_functions(list, nil, core)
  for class, methods in pairs(core.classes) do
    add_functions(list, class, methods)
    add_operators(list, class)
  end
  table.sort(list, function(left, right)
    return left.key < right.key
  end)
  return list
end

-- Most functions only read a field. A run favours those of one class that take arguments, so that its calls build on
-- each other.
local function themes_of(functions)
  local themes, by_class = {}, {}
  for _, entry in ipairs(functions) do
    local class = entry.class or "core"
    for _ in ipairs(stubs.parameters(entry.class, entry.name) or {}) do
      by_class[class] = by_class[class] or {}
      table.insert(by_class[class], entry)
      table.insert(themes, by_class[class])
    end
  end
  return themes
end

---@return function write has the edits written, which is where a bad one would show
local function fill(pool, choices)
  local program, module = samples.open "Till.dll"
  local other, foreign = samples.open "shapes.dll"
  local plan, profile = program:plan(), core.read_profile "data.mibc"
  local folding = plan:fold_pass { infer = true, inline_constants = true }
  local code, method = core.readytorun(module), module:search("method", nil, "Guarded")[1]
  local tables, marker = other:tables(foreign), choices:one_in(2) and folding:marker { records_implications = true }
  pool:add { program, module, plan, folding, code, code:map(1), code:body(1).method, profile, profile:add(method) }
  pool:add { method, method.body, method.type, method:blocks()(), method:instructions()(), module:attributes()() }
  pool:add { core.trace(program, "run.nettrace"), core.source_lines(module, "Till.pdb"), core.mcmap_builder(1) }
  pool:add { other, foreign, tables, tables:row(0x06000001), tables:row(0x02000002), marker }
  if choices:one_in(2) then
    local _ = marker and marker:root(module, "all", 1)
    uses.finish(marker and marker.mark or folding.fold, marker or folding)
  end
  for _, kind in ipairs { "type", "field", "method", "property", "event" } do
    pool:add(module:search(kind))
    pool:add(foreign:search(kind))
  end
  return function()
    pcall(tables.emit, tables)
    pcall(plan.write, plan, { { module = module } })
  end
end

local function call(pool, choices, chosen)
  local types = stubs.parameters(chosen.class, chosen.name) or { choices:one_in(2) and "any" or nil }
  local arguments, count = {}, chosen.class and 1 or 0
  arguments[1] = chosen.class and pool:argument(chosen.class)
  for index, wanted in ipairs(types) do
    arguments[count + index] = pool:argument(wanted)
  end
  local example = examples.calls[chosen.key]
  for index, valid in ipairs(example and example(pool) or {}) do
    if not choices:one_in(4) then
      arguments[index] = valid
    end
  end
  pool:add { select(2, pcall(chosen.call, table.unpack(arguments, 1, count + #types))) }
end

local function run(functions, themes, input)
  local choices = Choices.new(input)
  local pool <close> = Pool.new(choices)
  local write, theme = fill(pool, choices), choices:pick(themes)
  for _ = 1, MOST_CALLS do
    if choices:is_spent() then
      break
    end
    call(pool, choices, choices:pick(choices:one_in(2) and functions or theme))
  end
  write()
end

local function start(folder)
  local kept = {}
  for _, path in ipairs(examples.save_files(folder)) do
    kept[path] = true
  end
  local functions = all_functions()
  local themes = themes_of(functions)
  -- The pool holds no string with a slash, so every path lies in this folder.
  return function(input)
    assert(lfs.chdir(folder))
    local finished, problem = pcall(run, functions, themes, input)
    assert(lfs.chdir(files.root))
    for _, path in ipairs(files.list(folder)) do
      local _ = kept[path] or os.remove(path)
    end
    assert(finished, "fault: " .. tostring(problem))
  end
end

local function seeds()
  local all = {}
  math.randomseed(1)
  for index = 1, 40 do
    all[index] = ("."):rep(600):gsub(".", function()
      return string.char(math.random(0, 255))
    end)
  end
  return all
end

return { seeds = seeds, start = start }
