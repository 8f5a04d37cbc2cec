-- A size report as a table in GitHub's Markdown, for a pull request or a job's summary.
local printable = require("pgolua.report.escape").printable

---Only in a code span do links, mentions and markup stay text. A table ends its cell at a bare bar even there, and
---renderers disagree on a backslash before an escaped one, so such a backslash is spelled like an unprintable byte.
---@param text string printable
local function code(text)
  local longest = 0
  for run in text:gmatch "`+" do
    longest = math.max(longest, #run)
  end
  local fence, space = ("`"):rep(longest + 1), longest > 0 and " " or ""
  return fence .. space .. text:gsub("\\|", "\\x5C|"):gsub("|", "\\|") .. space .. fence
end

---Of a limit on many assemblies: those that exceed it, or else the one that comes nearest.
---@param budgets table[]
---@return table[]
local function budgets_to_show(budgets)
  local nearest, shown = {}, {}
  for _, budget in ipairs(budgets) do
    local other = nearest[budget.limit] or budget
    nearest[budget.limit] = budget.allowed - budget.bytes < other.allowed - other.bytes and budget or other
  end
  for _, budget in ipairs(budgets) do
    shown[#shown + 1] = (budget.exceeded or nearest[budget.limit] == budget) and budget or nil
  end
  return shown
end

---@param report pgolua.SizeReport
---@param context pgolua.FormatContext
---@return string
local function render(report, context)
  local reports = require "pgolua.report"
  local cells = reports.size_table(report, context.options.top)
  local lines = {
    ("| %s | %s |"):format(cells.name_title, table.concat(cells.titles, " | ")),
    "|---|" .. ("--:|"):rep(#cells.titles),
  }
  for _, row in ipairs(cells.rows) do
    lines[#lines + 1] = ("| %s | %s |"):format(code(row.name), table.concat(row.figures, " | "))
  end
  for _, budget in ipairs(budgets_to_show(report.budgets or {})) do
    local verdict = budget.exceeded and "**exceeded by %s**" or "kept, with %s to spare"
    local margin = reports.figure(math.abs(budget.bytes - budget.allowed), "byte")
    local subject = budget.path and "For " .. code(printable(budget.path)) .. ", the" or "The"
    lines[#lines + 1] = ("\n%s budget of %s is %s."):format(
      subject,
      code(printable(budget.limit)),
      verdict:format(margin)
    )
  end
  return table.concat(lines, "\n")
end

---@type pgolua.Format
return { extension = ".md", report = render }
