-- --budget: limits on a build's size, and on its growth.
local figures = require "pgolua.internal.text.figures"
local object = require("pgolua.core").json.object

local budget = {}

local UNITS = { [""] = 1, b = 1, kb = 1000, mb = 1000000, gb = 1000000000, kib = 1 << 10, mib = 1 << 20, gib = 1 << 30 }
local LARGEST = 1 << 53

---@class pgolua.Budget
---@field text string
---@field is_growth boolean
---@field amount number bytes, or with `is_share` hundredths of the other build
---@field is_share boolean

---For argparse.
---@param text string
---@return pgolua.Budget?, string?
function budget.parse(text)
  local sign, digits, unit = text:lower():match "^%s*(%+?)%s*(%d+%.?%d*)%s*(%S*)%s*$"
  local is_share = unit == "%" and sign == "+"
  local amount = (is_share or UNITS[unit]) and tonumber(digits) * 1.0 * (UNITS[unit] or 1)
  if not amount or amount > LARGEST then
    local advice = "--budget takes a size (8MB, 7.5MiB, 8000000) or a growth (+50kB, +2%%), not '%s'"
    return nil, advice:format(text)
  end
  return { text = text, is_growth = sign == "+", amount = amount, is_share = is_share }
end

---Adds `budgets` to a report.
---@param limits pgolua.Budget[]
---@param report pgolua.SizeReport
---@return string[] excesses a sentence for each limit that it passes
function budget.apply(limits, report)
  local excesses = {}
  report.budgets = limits[1] and {} or nil
  for index, limit in ipairs(limits) do
    if limit.is_growth and not report.totals.growth then
      error(("the budget %s limits growth, and so needs a report made with `against`"):format(limit.text), 0)
    end
    local bytes = limit.is_growth and report.totals.growth.bytes or report.total_bytes
    local exact = limit.is_share and (report.total_bytes - bytes) * limit.amount / 100 or limit.amount
    -- 4.35 * 1000 is a hair under 4350.
    local allowed = math.floor(math.min(exact + 1e-4, LARGEST))
    local entry = { limit = limit.text, bytes = bytes, allowed = allowed, exceeded = bytes > allowed }
    report.budgets[index] = object(entry, { "limit", "bytes", "allowed", "exceeded" })
    if entry.exceeded then
      excesses[#excesses + 1] = ("the build %s %s, which is %s more than %s allows"):format(
        limit.is_growth and "grew by" or "takes",
        figures.counted(bytes, "byte"),
        figures.grouped(bytes - allowed),
        limit.text
      )
    end
  end
  return excesses
end

return budget
