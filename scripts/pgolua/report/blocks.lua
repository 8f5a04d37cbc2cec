-- What `inspect --blocks` can add to the blocks of its listing: a profile's counts, and which of them are dead.
local nodes = require "pgolua.report.nodes"
local object = require("pgolua.core").json.object
local profiles = require "pgolua.profile"

local blocks = {}

---Adds to one method's entry in the listing.
---@alias pgolua.EntryFiller fun(entry: table, method: pgolua.Method)

---@param app pgolua.App
---@param path string of the profile
---@param warn fun(message: string)
---@return pgolua.EntryFiller
---@return fun() finish for after the last method
function blocks.counter(app, path, warn)
  local profile <close> = profiles.open(path, { program = app.program, references = app.paths, warn = warn })
  profile:attach(app.program)
  local is_counted = false
  local function add_counts(method_entry, method)
    for block in method:blocks() do
      local entry, weights = method_entry.blocks[block.index], block.weights
      entry.count, entry.edges, is_counted = block.count, {}, is_counted or block.count ~= nil
      for _, successor in ipairs(block.successors) do
        local edge = object({ target = successor.offset, count = weights[successor] }, { "target" })
        entry.edges[#entry.edges + 1] = edge.count and edge or nil
      end
    end
  end
  local function finish()
    if not is_counted then
      warn(path .. ": it has no block counts for these methods")
    end
  end
  return add_counts, finish
end

---The same in two programs.
---@param method pgolua.Method
local function key_of(method)
  return table.concat({ method.module.name, method.token, nodes.method_name(method) }, " ")
end

---Folds as `trim --mode fold` would, in a program of its own, and writes nothing.
---@param app pgolua.App
---@param rule_files string[]
---@param warn fun(message: string)
---@return table<string, table<integer, boolean>|true> by `key_of`, the offsets that go
---@return table<string, string[]> causes of each change
local function fold(app, rule_files, warn)
  local settings = { inputs = app.inputs, rules = rule_files, mode = "fold", output = "trimmed", warn = warn }
  settings.jobs = app.program.jobs
  local result <close> = require("pgolua.trim").run(settings)
  local gone, causes = {}, {}
  for method, offsets in pairs(result:dead_blocks()) do
    gone[key_of(method)] = offsets
  end
  for method, names in pairs(result:changed_by()) do
    causes[key_of(method)] = names
  end
  for _, sentence in ipairs(result.findings.idle_rules) do
    warn(sentence)
  end
  return gone, causes
end

---@param app pgolua.App
---@param rule_files string[]
---@param warn fun(message: string)
---@return pgolua.EntryFiller
function blocks.death_marker(app, rule_files, warn)
  local gone, causes = fold(app, rule_files, warn)
  return function(entry, method)
    entry.changed_by = next(causes) and causes[key_of(method)]
    local offsets = entry.blocks and gone[key_of(method)] or {}
    for _, block in ipairs(entry.blocks or {}) do
      block.dead = offsets == true or offsets[block.offset] == true
    end
  end
end

return blocks
