-- --retained: what would go from the output if a method, a type or an assembly were no longer used.
local companions = require "pgolua.trim.companions"
local object = require("pgolua.core").json.object
local output = require "pgolua.trim.output"
local packages = require "pgolua.trim.packages"
local paths = require "pgolua.internal.files.paths"

local retained = {}

local KEYS =
  { "mode", "assumed", "bytes", "kept_whole", "unused_packages", "barely_used_packages", "items", "if_not_whole" }
local ITEM = getmetatable(object({}, { "name", "kind", "assembly", "retained_bytes" }))
local PACKAGE_KEYS = { "name", "version", "bytes_before", "bytes_after", "retained_bytes", "methods", "kept_because" }
local FEW_METHODS = 2
local COMPANIONS = { xml = companions.is_documentation, pdb = companions.is_symbols, config = paths.is_file }

---@class pgolua.RetainedSizes
---@field pass pgolua.Pass
---@field bytes integer of the whole output
---@field items pgolua.Item[] the one that retains the most first
---@field sizes integer[] what each of those retains
---@field packages pgolua.Package[]
---@field package_of table<pgolua.Module, pgolua.Package>
---@field package_sizes integer[]
---@field outcomes pgolua.Outcomes

---The files that go when their assembly does: satellites, documentation, and symbols that are only copied.
---@param inputs pgolua.Inputs
---@param file pgolua.File
---@return pgolua.File?
local function owner_of(inputs, file)
  local stem, extension = file.target:match "^(.*)%.(%a+)$"
  local owner = inputs.by_target[extension == "config" and stem or ("%s.dll"):format(stem)]
  local is_companion = COMPANIONS[extension]
  return file.satellite_of or owner and is_companion and is_companion(file.source) and owner or nil
end

---@param inputs pgolua.Inputs
---@param pass pgolua.Pass
---@param outcomes pgolua.Outcomes
---@param package_of table<pgolua.Module, pgolua.Package>
---@return pgolua.WrittenAssembly[], pgolua.DependentFile[]
local function describe_output(inputs, pass, outcomes, package_of)
  local marking, assemblies, files, is_counted = assert(pass.marking), {}, {}, {}
  for _, file in ipairs(inputs.files) do
    local outcome, module = outcomes[file], not file.satellite_of and file.module
    if module and marking.marker:is_kept(module) then
      local written, package = outcome.written, package_of[module]
      assemblies[#assemblies + 1] = {
        module = module,
        bytes = outcome.size + (written and written.pdb_size or 0),
        native_bytes = written and written.carried_size,
        is_rewritten = written ~= nil,
        package_number = package and package.number,
      }
      is_counted[written and outcome.pdb or file] = true
    end
  end
  local importers = require("pgolua.trim.native_libraries").importers(inputs, pass.rules.left_out, marking)
  for number, file in ipairs(inputs.files) do
    local owner = not is_counted[file] and owner_of(inputs, file)
    for _, row in ipairs(importers[file] or { owner and owner.module and owner or nil }) do
      files[#files + 1] = { file = number, bytes = outcomes[file].size, module = row.module, token = row.token }
    end
  end
  return assemblies, files
end

---@param app pgolua.Application
---@param pass pgolua.Pass one that marked, and recorded its implications
---@return pgolua.RetainedSizes
function retained.measure(app, pass)
  local found = { pass = pass, bytes = 0, outcomes = {} }
  for _, outcome in ipairs(output.measure(app, pass)) do
    found.bytes, found.outcomes[outcome.file] = found.bytes + outcome.size, outcome
  end
  found.packages, found.package_of = packages.list(app.inputs)
  local assemblies, files = describe_output(app.inputs, pass, found.outcomes, found.package_of)
  found.items, found.sizes, found.package_sizes =
    assert(pass.marking).marker:retained(assemblies, files, require "pgolua.trim.cause_conditions"(pass))
  return found
end

---@param package pgolua.Package
---@param found pgolua.RetainedSizes
---@return table
local function package_entry(package, found)
  local marking = assert(found.pass.marking)
  local entry = { name = package.name, version = package.version, bytes_before = 0, bytes_after = 0, methods = {} }
  entry.retained_bytes = found.package_sizes[package.number] or 0
  for _, file in ipairs(package.files) do
    entry.bytes_before = entry.bytes_before + file.size
    entry.bytes_after = entry.bytes_after + found.outcomes[file].size
    local last = not package.is_used and file.module and marking.marker:last_step(file.module)
    entry.kept_because = entry.kept_because
      or last and require("pgolua.trim.why").root_text(marking, marking.marker:step(last).cause)
      or nil
  end
  for index, method in ipairs(package.methods) do
    entry.methods[index] = tostring(method)
  end
  table.sort(entry.methods)
  return object(entry, PACKAGE_KEYS)
end

---@param entries table[]
---@param key string
local function sort_by(entries, key)
  table.sort(entries, function(a, b)
    return a[key] > b[key] or (a[key] == b[key] and a.name < b.name)
  end)
end

---@param report table
---@param found pgolua.RetainedSizes
local function add_packages(report, found)
  packages.find_uses(found.package_of, assert(found.pass.marking).marker)
  report.unused_packages, report.barely_used_packages = {}, {}
  for _, package in ipairs(found.packages) do
    if package.has_code and #package.methods <= FEW_METHODS then
      local list = package.is_used and report.barely_used_packages or report.unused_packages
      list[#list + 1] = package_entry(package, found)
    end
  end
  sort_by(report.unused_packages, "bytes_before")
  sort_by(report.barely_used_packages, "retained_bytes")
end

---@param found pgolua.RetainedSizes
---@return table[]
local function item_entries(found)
  local entries = {}
  for index, item in ipairs(found.items) do
    local kind, assembly = item.kind, item.module.name
    local entry = { name = kind == "module" and assembly or tostring(item), retained_bytes = found.sizes[index] }
    entry.kind, entry.assembly = kind == "module" and "assembly" or kind, assembly
    entries[index] = setmetatable(entry, ITEM)
  end
  return entries
end

---Where reflection keeps the assemblies whole, hardly anything retains anything, which hides what pulls in the most.
---@param job pgolua.Job
---@param pass pgolua.Pass
---@return table?
local function if_not_whole(job, pass)
  local reaches = assert(pass.marking).reaches
  if reaches and (reaches:is_applied "assemblies" or reaches:is_applied "names") then
    local other = job:run(pass.mode, { records = "implications", ignores_whole_reaches = true })
    local _plan <close> = other.folding.plan
    local found = retained.measure(job.source --[[@as pgolua.Application]], other)
    return object({ bytes = found.bytes, items = item_entries(found) }, { "bytes", "items" })
  end
end

---@param job pgolua.Job
---@param found pgolua.RetainedSizes
---@param assumed string[] the open questions that the pass took as answered
---@return table
function retained.report(job, found, assumed)
  local report = { mode = found.pass.mode, bytes = found.bytes, assumed = assumed, kept_whole = {} }
  local marking = assert(found.pass.marking)
  for _, module in ipairs(marking:kept_modules()) do
    report.kept_whole[#report.kept_whole + 1] = marking.whole[module] and module.name or nil
  end
  table.sort(report.kept_whole)
  report.items, report.if_not_whole = item_entries(found), if_not_whole(job, found.pass)
  add_packages(report, found)
  return object(report, KEYS)
end

return retained
