-- Decides what becomes of each file of the inputs, once a pass is done.
local HeldNames = require "pgolua.trim.held_names"
local NativeCode = require "pgolua.trim.native_code"
local companions = require "pgolua.trim.companions"
local paths = require "pgolua.internal.files.paths"

local outcomes = {}

---@class pgolua.Outcome
---@field file pgolua.File
---@field action "copied"|"rewritten"|"left out"
---@field size integer as written
---@field native_size integer the ReadyToRun code and data that went
---@field written? pgolua.OutputResult of a rewritten assembly
---@field compiled? pgolua.Compiled what crossgen2 added to it
---@field follows? pgolua.Module the changed module whose code this one's native code may have inlined
---@field pdb? pgolua.File the symbols that belong to this assembly, and to no other
---@field drops_symbols? boolean a rule removes them
---@field extra? pgolua.RemovedExtra what a rule took: the file, or its embedded PDB
---@field cost? string what the program loses with the file
---@field text? string the new contents of a runtimeconfig or a deps.json

---@alias pgolua.Outcomes table<pgolua.File, pgolua.Outcome>

---@param marking pgolua.Marking
---@return boolean
local function may_load_satellites(marking)
  return marking:needs_satellites()
    or marking:keeps_method("System.Private.CoreLib", "System.Reflection.Assembly", "GetSatelliteAssembly")
end

---@param inputs pgolua.Inputs
---@param pass pgolua.Pass
---@param all pgolua.Outcomes
---@param held pgolua.HeldNames
local function leave_out_unused(inputs, pass, all, held)
  local marking = assert(pass.marking)
  local marker, needs_satellites = marking.marker, may_load_satellites(marking)
  for _, file in ipairs(inputs.files) do
    local owner = file.satellite_of
    if owner then
      local is_used = needs_satellites and marker:is_kept(owner.module)
      if not (is_used or held:has(paths.stem(file.target))) then -- the stem is its assembly's name
        all[file].action = "left out"
      end
    elseif file.module and not marker:is_kept(file.module) and not held:has(paths.name(file.target)) then
      all[file].action = "left out"
    end
  end
  for file, library in pairs(require("pgolua.trim.native_libraries").unused(inputs, pass.rules.left_out, marking)) do
    if not held:has(file.target) then
      all[file].action, all[file].cost = "left out", library.cost
    end
  end
end

---Each platform's version of a file has the same name, so here it takes the whole path to keep one.
---@param inputs pgolua.Inputs
---@param all pgolua.Outcomes
---@param held pgolua.HeldNames
local function leave_out_foreign(inputs, all, held)
  for _, file in ipairs(inputs.files) do
    local path = file.is_foreign and file.target:match "runtimes/.*"
    if path and not held:has(path) and not held:has((path:gsub("/", "\\"))) then
      all[file].action = "left out"
    end
  end
end

---The assemblies in the order of their right to a file that several name, as an old build that was renamed does: those
---that stay before those that go, and of each, those that have their own name first.
---@param inputs pgolua.Inputs
---@param all pgolua.Outcomes
---@return pgolua.File[]
local function by_right(inputs, all)
  local ranks, ordered = { {}, {}, {}, {} }, {}
  for _, file in ipairs(inputs.files) do
    if file.module then
      local has_own_name = paths.stem(file.target) == file.module.name
      table.insert(ranks[(all[file].action == "left out" and 2 or 0) + (has_own_name and 1 or 2)], file)
    end
  end
  for _, rank in ipairs(ranks) do
    table.move(rank, 1, #rank, #ordered + 1, ordered)
  end
  return ordered
end

---An assembly that goes takes its symbols, its documentation and its .config file with it.
---@param inputs pgolua.Inputs
---@param all pgolua.Outcomes
---@param held pgolua.HeldNames
local function assign_companions(inputs, all, held)
  local taken = {}
  ---@param companion? pgolua.File
  ---@param goes boolean
  ---@param is_proved? fun(path: string): boolean
  local function assign(companion, goes, is_proved)
    if companion and not taken[companion] then
      taken[companion] = true
      local is_free = goes and not companion.is_linked and not held:has(paths.name(companion.target))
      if is_free and (not is_proved or is_proved(companion.source)) then
        all[companion].action = "left out"
      end
    end
  end
  for _, file in ipairs(by_right(inputs, all)) do
    local goes = all[file].action == "left out"
    all[file].pdb = inputs:pdb_of(file, taken)
    assign(all[file].pdb, goes, companions.is_symbols)
    assign(inputs.by_target[paths.with_extension(file.target, ".xml")], goes, companions.is_documentation)
    assign(inputs.by_target[file.target .. ".config"], goes)
  end
end

---A rule is credited only with what would have stayed.
---@param pass pgolua.Pass
---@param all pgolua.Outcomes
---@param held pgolua.HeldNames
---@param warn fun(message: string)
local function leave_out_extras(pass, all, held, warn)
  for _, extra in ipairs(pass.extras) do
    local outcome, name = all[extra.file], paths.name(extra.file.target)
    if outcome.action ~= "left out" then
      outcome.extra, outcome.drops_symbols = extra, extra.is_embedded
      outcome.action = extra.is_embedded and outcome.action or "left out"
      if extra.what == "documentation" and held:has(name) then
        warn(("%s: it removes %s, which a string in the program names"):format(extra.cause.where, extra.file.target))
      end
    end
  end
  for _, outcome in pairs(all) do
    if outcome.pdb and all[outcome.pdb].extra then
      outcome.pdb, outcome.drops_symbols = nil, true
    end
  end
end

---@param app pgolua.Application
---@param pass pgolua.Pass
---@param all pgolua.Outcomes
---@param warn fun(message: string)
local function choose_rewritten(app, pass, all, warn)
  local plan, changing = pass.folding.plan, {}
  for _, file in ipairs(app.inputs.files) do
    local module, outcome = file.module, all[file]
    local is_wanted = app.settings.rewrite_all and not (pass.marking and file.satellite_of) or outcome.extra
    if module and outcome.action == "left out" then
      changing[#changing + 1] = module
    elseif module and module.obstacle then
      if not file.is_plugin then
        warn(("%s: copied unchanged, since %s"):format(file.source, module.obstacle))
      end
    elseif module and (is_wanted or plan:changes(module) or NativeCode.rewrites(pass, module)) then
      outcome.action, changing[#changing + 1] = "rewritten", module
    end
  end
  local followers = plan:spread_native_loss(changing)
  for _, file in ipairs(app.inputs.files) do
    local leader = file.module and followers[file.module]
    if leader then
      all[file].action, all[file].follows = "rewritten", leader
    end
  end
end

---A composite image is of no use once every component has lost its native code.
---@param inputs pgolua.Inputs
---@param all pgolua.Outcomes
local function leave_out_composites(inputs, all)
  local needed = {}
  for _, file in ipairs(inputs.files) do
    if file.composite then
      needed[file.composite] = needed[file.composite] or all[file].action == "copied"
    end
  end
  for composite, is_needed in pairs(needed) do
    if not is_needed then
      all[composite].action, all[composite].native_size = "left out", composite.size
    end
  end
end

---The new text of a deps.json, without the files that go; nil when it loses none.
---@param inputs pgolua.Inputs
---@param listing pgolua.File
---@param all pgolua.Outcomes
---@return string?
local function edit_deps(inputs, listing, all)
  local folder, gone = listing.target:match "^.*/" or "", {}
  for _, file in ipairs(inputs.files) do
    if all[file].action == "left out" and file.target:sub(1, #folder) == folder then
      gone[file.target:sub(#folder + 1)] = true
    end
  end
  return next(gone) and require("pgolua.internal.dotnet.deps").without(listing.source, gone)
end

---Each runtimeconfig gets the switches, and each deps.json loses the files that go.
---@param inputs pgolua.Inputs
---@param switches pgolua.Switch[]
---@param all pgolua.Outcomes
local function edit_configuration(inputs, switches, all)
  for _, file in ipairs(inputs.files) do
    local text = file.config and file.config:with_switches(switches)
    if file.target:find "%.deps%.json$" and all[file].action ~= "left out" then
      text = edit_deps(inputs, file, all)
    end
    if text then
      all[file].action, all[file].text = "rewritten", text
    end
  end
end

---@param app pgolua.Application
---@param pass pgolua.Pass
---@param warn fun(message: string)
---@return pgolua.Outcomes
function outcomes.decide(app, pass, warn)
  local all = {}
  for _, file in ipairs(app.inputs.files) do
    all[file] = { file = file, action = "copied", size = 0, native_size = 0 }
  end
  local held = HeldNames.new(app.inputs, pass.marking and pass.marking.marker)
  if pass.marking then
    leave_out_unused(app.inputs, pass, all, held)
  end
  leave_out_foreign(app.inputs, all, held)
  assign_companions(app.inputs, all, held)
  leave_out_extras(pass, all, held, warn)
  choose_rewritten(app, pass, all, warn)
  leave_out_composites(app.inputs, all)
  edit_configuration(app.inputs, pass.switches:list(), all)
  return all
end

return outcomes
