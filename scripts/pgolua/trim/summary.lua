-- What a run of `trim` did, as the data that --format json prints.
local NativeCode = require "pgolua.trim.native_code"
local object = require("pgolua.core").json.object
local rule_effects = require "pgolua.trim.rule_effects"

local summary = {}

-- stylua: ignore
local KEYS = {
  "output", "mode", "requested_mode", "bytes_before", "bytes_after", "native_bytes_dropped", "native", "compiled",
  "il_bytes_removed", "methods_changed", "blocks_removed", "assemblies_removed", "files_copied", "files", "deleted",
  "causes", "idle_rules", "switches", "signatures_lost", "resources_removed", "extras_removed", "calls_left",
  "effects_kept", "methods_not_folded", "methods",
  "questions", "kept_everything_because", "reaches", "kept_whole", "trim_warnings", "warnings",
  "dry_run", "rules", "diffs",
}
local FILE_KEYS = { "path", "action", "bytes_before", "bytes_after", "native_bytes_dropped", "follows", "cost" }
local SWITCH_KEYS = { "name", "value", "source", "set_by_pgolua", "folded", "cost" }
local WARNING_KEYS = { "code", "file", "line", "column", "assembly", "member", "message" }
local CAUSE_KEYS = { "kind", "name", "where", "methods_changed", "blocks_removed", "branches_folded", "calls_folded" }
local CALL_KEYS = { "method", "offset", "rule", "reason" }
local IDLE_KEYS = { "name", "where", "optional", "reason" }
local EXTRA_KEYS = { "path", "kind", "embedded", "rule" }
local METHOD_KEYS = { "name", "il_bytes_before", "il_bytes_after", "blocks_removed", "causes" }

---@param report table
---@param outcomes pgolua.Outcome[]
local function add_files(report, outcomes)
  report.bytes_before, report.bytes_after, report.native_bytes_dropped = 0, 0, 0
  report.files_copied, report.assemblies_removed, report.files, report.signatures_lost = 0, 0, {}, {}
  for _, outcome in ipairs(outcomes) do
    local file = outcome.file
    report.bytes_before = report.bytes_before + file.size
    report.bytes_after = report.bytes_after + outcome.size
    report.native_bytes_dropped = report.native_bytes_dropped + outcome.native_size
    if outcome.action == "copied" then
      report.files_copied = report.files_copied + 1
    else
      local entry =
        { path = file.target, action = outcome.action, bytes_before = file.size, bytes_after = outcome.size }
      entry.native_bytes_dropped, entry.follows = outcome.native_size, outcome.follows and outcome.follows.name
      entry.cost = outcome.cost
      table.insert(report.files, object(entry, FILE_KEYS))
    end
    if outcome.action == "rewritten" and file.module and file.module.is_signed then
      table.insert(report.signatures_lost, file.target)
    elseif outcome.action == "left out" and file.module then
      report.assemblies_removed = report.assemblies_removed + 1
    end
  end
end

---@param report table
---@param pass pgolua.Pass
---@param changes pgolua.Change[]
local function add_causes(report, pass, changes)
  local folding, entries, previous = pass.folding, {}, nil
  for number = 0, #folding.causes do
    local cause = folding.causes[number]
    local counts = { methods_changed = 0, blocks_removed = 0, branches_folded = 0, calls_folded = 0 }
    counts.kind, counts.name, counts.where = cause.kind, cause.name, cause.where
    entries[number] = object(counts, CAUSE_KEYS)
  end
  report.methods_changed, report.blocks_removed, report.il_bytes_removed, report.causes = 0, 0, 0, {}
  for _, change in ipairs(changes) do
    local entry = entries[change.cause]
    entry.methods_changed = entry.methods_changed + 1
    entry.blocks_removed = entry.blocks_removed + change.blocks
    entry.branches_folded = entry.branches_folded + change.branches
    entry.calls_folded = entry.calls_folded + change.calls
    report.methods_changed = report.methods_changed + (change.method == previous and 0 or 1)
    report.blocks_removed = report.blocks_removed + change.blocks
    report.il_bytes_removed = report.il_bytes_removed + change.old_size - change.new_size
    previous = change.method
  end
  for number, cause in ipairs(folding.causes) do
    local edited = cause.kind == "rule" and cause.rule and pass.rules:edited_by(cause.rule) or {}
    entries[number].methods_changed = math.max(entries[number].methods_changed, #edited)
  end
  -- The user's rules are listed even when they changed nothing, and the program's own constants come last.
  entries[#entries + 1] = entries[0]
  for _, entry in ipairs(entries) do
    report.causes[#report.causes + 1] = (entry.methods_changed > 0 or entry.kind == "rule") and entry or nil
  end
end

---@param folding pgolua.Folding
---@param changes pgolua.Change[]
---@return table[]
local function describe_methods(folding, changes)
  local methods, previous = {}, nil
  for _, change in ipairs(changes) do
    if change.method ~= previous then
      local entry = { name = tostring(change.method), blocks_removed = 0, causes = {} }
      entry.il_bytes_before, entry.il_bytes_after = change.old_size, change.new_size
      methods[#methods + 1], previous = object(entry, METHOD_KEYS), change.method
    end
    local entry = methods[#methods]
    entry.blocks_removed = entry.blocks_removed + change.blocks
    table.insert(entry.causes, folding.causes[change.cause].name)
  end
  return methods
end

---@param report table
---@param folding pgolua.Folding
local function add_notes(report, folding)
  report.calls_left, report.effects_kept, report.methods_not_folded, report.resources_removed = {}, {}, {}, {}
  local of_calls = { call_left = report.calls_left, effect_kept = report.effects_kept }
  for _, note in ipairs(folding:notes()) do
    local method = tostring(note.method)
    if of_calls[note.kind] then
      local entry = { method = method, offset = note.offset, rule = folding.causes[note.cause].where }
      entry.reason = note.reason
      table.insert(of_calls[note.kind], object(entry, CALL_KEYS))
    else
      table.insert(report.methods_not_folded, { method = method, reason = note.reason })
    end
  end
  for index, removed in ipairs(folding.removed_resources) do
    report.resources_removed[index] =
      { assembly = removed.module.name, name = removed.name, cause = removed.cause.name }
  end
end

---@param report table
---@param idle pgolua.IdleRule[]
local function add_idle_rules(report, idle)
  report.idle_rules = {}
  for index, each in ipairs(idle) do
    local rule = each.rule
    local entry = { name = rule_effects.name_of(rule), where = rule.where, optional = rule.is_optional == true }
    entry.reason = each.reason
    report.idle_rules[index] = object(entry, IDLE_KEYS)
  end
end

---@param report table
---@param outcomes pgolua.Outcome[]
local function add_extras(report, outcomes)
  report.extras_removed = {}
  for _, outcome in ipairs(outcomes) do
    local extra = outcome.extra
    if extra then
      local entry = { path = extra.file.target, kind = extra.what, embedded = extra.is_embedded == true }
      entry.rule = extra.cause.where
      table.insert(report.extras_removed, object(entry, EXTRA_KEYS))
    end
  end
end

---@param report table
---@param switches pgolua.Switch[]
local function add_switches(report, switches)
  report.switches = {}
  for index, switch in ipairs(switches) do
    local entry = { name = switch.name, value = switch.value, source = switch.source, cost = switch.cost }
    entry.set_by_pgolua, entry.folded = switch.is_suggested == true, switch.folded == true
    report.switches[index] = object(entry, SWITCH_KEYS)
  end
end

---@param report table
---@param warnings pgolua.Diagnostic[]
local function add_trim_warnings(report, warnings)
  report.trim_warnings = {}
  for index, warning in ipairs(warnings) do
    local entry = { code = "IL" .. warning.code, file = warning.file, line = warning.line, column = warning.column }
    entry.assembly, entry.member, entry.message =
      warning.module and warning.module.name, warning.member, warning.message
    report.trim_warnings[index] = object(entry, WARNING_KEYS)
  end
end

---A composite image's bytes count for the first of its assemblies.
---@param outcomes pgolua.Outcome[]
---@return pgolua.WrittenImage[]
local function written_assemblies(outcomes)
  local written, dropped = {}, {}
  for _, outcome in ipairs(outcomes) do
    dropped[outcome.file] = outcome.native_size
  end
  for _, outcome in ipairs(outcomes) do
    local composite = outcome.file.composite
    if outcome.written then
      written[#written + 1] = { path = outcome.file.target, result = outcome.written }
      written[#written].is_compiled, written[#written].composite_size = outcome.compiled ~= nil, dropped[composite]
      if composite then
        dropped[composite] = nil
      end
    end
  end
  return written
end

---@param outcomes pgolua.Outcome[]
---@param pass pgolua.Pass
---@param app pgolua.Application
---@return table
function summary.new(outcomes, pass, app)
  local folding, findings, settings = pass.folding, pass.findings, app.settings
  local changes = folding:changes()
  local report = object({ mode = pass.mode, requested_mode = settings.mode }, KEYS)
  add_files(report, outcomes)
  report.native = NativeCode.summarize(pass.native, written_assemblies(outcomes))
  report.compiled = app.compiler and app.compiler:summarize(outcomes, pass)
  add_causes(report, pass, changes)
  add_idle_rules(report, pass.idle_rules)
  add_extras(report, outcomes)
  add_notes(report, folding)
  add_switches(report, pass.switches:list())
  add_trim_warnings(report, findings.trimming)
  if pass.mode == "auto" then
    require("pgolua.trim.reach_report").add(report, pass, app, settings)
  end
  -- Naming thousands of methods takes longer than folding them, so it is done only on request.
  report.methods = settings.verbose and describe_methods(folding, changes) or nil
  return report
end

return summary
