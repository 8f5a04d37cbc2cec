-- A size report as one page that needs no network: a treemap, a search and a table. Samples as a flame graph.

---@param inputs string[]
---@return string
local function title_of(inputs)
  local first = inputs[1]:match "([^/\\]+)[/\\]*$" or inputs[1]
  return first .. (inputs[2] and (" and %d more"):format(#inputs - 1) or "")
end

---@param report pgolua.SizeReport
---@param context pgolua.FormatContext
---@return string
local function render(report, context)
  local other_title = report.totals.growth and title_of(context.options.against)
  return require("pgolua.report").size_page(report, title_of(context.options.input), other_title, context.causes)
end

---@param report table
---@param context pgolua.FormatContext
---@return string
local function flame_graph(report, context)
  local options = context.options
  return require("pgolua.native").flame_page(
    report.stacks,
    title_of { options.image or options.trace[1] or "perf samples" }
  )
end

---@type pgolua.Format
return { extension = ".html", depth = "method", shows_causes = true, report = render, symbolize = flame_graph }
