-- --budget: limits on the size and the growth of a build, or of each of some assemblies.
local figures = require "pgolua.internal.text.figures"
local object = require("pgolua.core").json.object

local budget = {}

local UNITS = { [""] = 1, b = 1, kb = 1000, mb = 1000000, gb = 1000000000, kib = 1 << 10, mib = 1 << 20, gib = 1 << 30 }
local LARGEST = 1 << 53

---@class pgolua.Budget
---@field text string
---@field assemblies? string their name or path, with any wildcards
---@field is_growth boolean
---@field amount number bytes, or with `is_share` hundredths of the other build
---@field is_share boolean

---For argparse.
---@param text string
---@return pgolua.Budget?, string?
function budget.parse(text)
  local assemblies, limit = text:match "^%s*(.-%S)%s*=([^=]*)$"
  local sign, digits, unit = (limit or text):lower():match "^%s*(%+?)%s*(%d+%.?%d*)%s*(%S*)%s*$"
  local is_share = unit == "%" and sign == "+"
  local amount = (is_share or UNITS[unit]) and tonumber(digits) * 1.0 * (UNITS[unit] or 1)
  if not amount or amount > LARGEST then
    local advice = "--budget takes a size (8MB, 7.5MiB, 8000000) or a growth (+50kB, +2%%), after any NAME=, not '%s'"
    return nil, advice:format(text)
  end
  return { text = text, assemblies = assemblies, is_growth = sign == "+", amount = amount, is_share = is_share }
end

---Wildcards match only assemblies; any other file must be named in full.
---@param limit pgolua.Budget
---@param report pgolua.SizeReport
---@return pgolua.SizeNode[]
local function files_under(limit, report)
  local glob, found, names = require "pgolua.internal.text.glob", {}, {}
  local wanted = assert(limit.assemblies):lower()
  local pieces = glob.parse(wanted)
  for _, file in ipairs(report.assemblies) do
    local name, path = file.name:lower(), (file.path or file.name):lower()
    if path == wanted or file.kind == "assembly" and (glob.matches(pieces, name) or glob.matches(pieces, path)) then
      found[#found + 1] = file
    end
    names[#names + 1] = file.name
  end
  if not found[1] then
    local nearest = require "pgolua.internal.text.nearest"
    error(
      ("the budget %s names no assembly%s"):format(limit.text, nearest.hint(nearest.choose(limit.assemblies, names))),
      0
    )
  end
  return found
end

---@param limit pgolua.Budget
---@param node pgolua.SizeNode
---@return table
local function check(limit, node)
  local bytes = limit.is_growth and node.growth.bytes or node.bytes
  local exact = limit.is_share and (node.bytes - bytes) * limit.amount / 100 or limit.amount
  -- 4.35 * 1000 is a hair under 4350.
  local allowed = math.floor(math.min(exact + 1e-4, LARGEST))
  local entry = { limit = limit.text, path = node.path, bytes = bytes, allowed = allowed, exceeded = bytes > allowed }
  return object(entry, { "limit", "path", "bytes", "allowed", "exceeded" })
end

---Adds `budgets` to a report.
---@param limits pgolua.Budget[]
---@param report pgolua.SizeReport
---@return string[] excesses a sentence for each limit that it passes
function budget.apply(limits, report)
  local excesses, entries = {}, {}
  for _, limit in ipairs(limits) do
    if limit.is_growth and not report.totals.growth then
      error(("the budget %s limits growth, and so needs a report made with `against`"):format(limit.text), 0)
    end
    for _, node in ipairs(limit.assemblies and files_under(limit, report) or { report.totals }) do
      local entry = check(limit, node)
      entries[#entries + 1] = entry
      if entry.exceeded then
        excesses[#excesses + 1] = ("%s %s %s, which is %s more than %s allows"):format(
          entry.path or "the build",
          limit.is_growth and "grew by" or "takes",
          figures.counted(entry.bytes, "byte"),
          figures.grouped(entry.bytes - entry.allowed),
          limit.text
        )
      end
    end
  end
  report.budgets = limits[1] and entries or nil
  return excesses
end

return budget
