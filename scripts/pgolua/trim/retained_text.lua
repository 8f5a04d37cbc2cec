-- The report of --retained as lines of text.
local figures = require "pgolua.internal.text.figures"

local counted, grouped = figures.counted, figures.grouped

local RANKINGS = {
  { kind = "method", title = "Methods, by what a stub in place of each would save:" },
  { kind = "type", title = "Types, by what would go if nothing used each:" },
  { kind = "assembly", title = "Assemblies, by the same:" },
}

---@param package table
---@return string
local function package_name(package)
  return package.name .. (package.version and " " .. package.version or "")
end

---@param package table
---@return string
local function unused_line(package)
  local fate = package.kept_because and "kept: " .. package.kept_because
    or package.bytes_after > 0 and ("%s stay"):format(counted(package.bytes_after, "byte"))
    or "the trim removes it"
  return ("%12s  %s (%s)"):format(grouped(package.bytes_before), package_name(package), fate)
end

---@param package table
---@return string
local function barely_used_line(package)
  local uses = package.methods[1] and table.concat(package.methods, " and ") or "only its types or fields"
  return ("%12s  %s, for %s"):format(grouped(package.retained_bytes), package_name(package), uses)
end

---@param item table
---@return string
local function item_line(item)
  return ("%12s  %s"):format(grouped(item.retained_bytes), item.name)
end

---@param items table[]
---@param kind string
---@return table[]
local function of_kind(items, kind)
  local found = {}
  for _, item in ipairs(items) do
    found[#found + 1] = item.kind == kind and item or nil
  end
  return found
end

---@param report table
---@param top integer how many rows each list may have
---@return string[]
return function(report, top)
  local given = report.assumed[1] and (", assuming %s,"):format(table.concat(report.assumed, " and ")) or ""
  local lines = { ("In %s mode%s the output takes %s."):format(report.mode, given, counted(report.bytes, "byte")) }
  local function section(title, entries, to_line)
    lines[#lines + 1] = entries[1] and "\n" .. title or nil
    for index = 1, math.min(#entries, top) do
      lines[#lines + 1] = to_line(entries[index])
    end
    lines[#lines + 1] = #entries > top and ("%12s  and %s more"):format("", grouped(#entries - top)) or nil
  end
  local unbound = report.if_not_whole
  if unbound then
    lines[2] = "Reflection keeps the assemblies whole, so a stub frees little. A real trim lists those calls."
    lines[3] = ("With rules for them, the output would take %s or more."):format(counted(unbound.bytes, "byte"))
    section("Methods, by what a stub would save given such rules:", of_kind(unbound.items, "method"), item_line)
  end
  for _, ranking in ipairs(RANKINGS) do
    section(ranking.title, of_kind(report.items, ranking.kind), item_line)
  end
  section("Packages that no code uses, by their size in the input:", report.unused_packages, unused_line)
  section(
    "Packages used for a method or two, by what would go with each:",
    report.barely_used_packages,
    barely_used_line
  )
  return lines
end
