-- A size report as a table in GitHub's Markdown, for a pull request or a job's summary.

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
  for _, budget in ipairs(report.budgets or {}) do
    local verdict = budget.exceeded and "**exceeded by %s**" or "kept, with %s to spare"
    local margin = reports.figure(math.abs(budget.bytes - budget.allowed), "byte")
    lines[#lines + 1] = ("\nThe budget of %s is %s."):format(code(budget.limit), verdict:format(margin))
  end
  return table.concat(lines, "\n")
end

---@type pgolua.Format
return { extension = ".md", report = render }
