-- Reports on a build: where its bytes are, and what its methods hold. stubs/size.lua describes a size report.
-- Each function loads its own code, since a run needs few of them.
local nodes = require "pgolua.report.nodes"
local object = require("pgolua.core").json.object
local print_warning = require("pgolua.internal.text.messages").warn

local report = {}

---How far a size report can be broken down, the coarsest first.
---@type pgolua.SizeDepth[]
report.DEPTHS = nodes.DEPTHS

---The keys of a node's sizes, in the order of a table's columns.
---@type string[]
report.SIZES = nodes.SIZES

---The same for its `heat`.
---@type string[]
report.HEATS = nodes.HEATS

---@class pgolua.SizeOptions
---@field by? pgolua.SizeDepth "assembly" by default, or "type" for a build of one file
---@field alone? boolean an application's `.dll` stands for itself, and not for its folder
---@field against? string[] the inputs of an earlier build, or the path of its report as JSON
---@field profile? string the path of a profile or a trace
---@field jobs? integer
---@field warn? fun(message: string) by default, warnings go to stderr

---Gives every byte of a build to an assembly, a namespace, a type or a method, as `pgolua report` does.
---@param inputs string[] assemblies, folders, single-file applications and packages
---@param options? pgolua.SizeOptions
---@return pgolua.SizeReport
---@return string[] paths every file that was read
function report.measure(inputs, options)
  options = options or {}
  local Build, warn = require "pgolua.report.build", options.warn or print_warning
  local build <close> = Build.open(inputs, options.jobs, warn, options.alone)
  local by, read = options.by or #build.files == 1 and "type" or "assembly", build.paths
  local saved, against, old_root = require "pgolua.report.saved", options.against, nil
  if against and #against == 1 and saved.is_report(against[1]) then
    local saved_by
    old_root, saved_by = saved.read(against[1])
    if nodes.DEPTH_OF[saved_by] < (nodes.DEPTH_OF[by] or 0) then
      warn(("%s was made with --by %s, so the comparison goes no deeper"):format(against[1], saved_by))
      by = saved_by
    end
    nodes.prune(old_root, by)
    read[#read + 1] = against[1]
  end
  local root = build:measure(options.profile and "method" or by)
  if options.profile then
    require("pgolua.report.heat").add(root, build, options.profile)
    nodes.prune(root, by)
    read[#read + 1] = options.profile
  end
  if old_root then
    require("pgolua.report.difference").add(root, old_root)
  elseif against then
    local other <close> = Build.open(against, options.jobs, warn, options.alone)
    require("pgolua.report.difference").add(root, other:measure(by))
    table.move(other.paths, 1, #other.paths, #read + 1, read)
  end
  local result = { total_bytes = root.bytes, by = by, totals = root, assemblies = root.children }
  root.children = nil
  return object(result, { "total_bytes", "by", "totals", "budgets", "assemblies" }), read
end

---Reads a limit on a build's size (8MB) or on its growth (+50kB, +2%), or on those of some assemblies (Shop.*=1MB).
---@param text string
---@return pgolua.Budget? budget
---@return string? problem
function report.parse_budget(text)
  return require("pgolua.report.budget").parse(text)
end

---Checks a report against limits, and sets its `budgets`. A limit on growth needs a report made with `against`.
---@param sizes pgolua.SizeReport
---@param budgets pgolua.Budget[]
---@return string[] excesses a sentence for each limit that is exceeded
function report.check_budgets(sizes, budgets)
  return require("pgolua.report.budget").apply(budgets, sizes)
end

---Trims a build in memory, for `size_page`. Gives nothing unless the build is one application that a trim can mark.
---@param inputs string[] as for `measure`
---@param settings? pgolua.TrimSettings without `inputs`
---@return pgolua.Causes? causes
---@return string? reason why there are none
function report.causes(inputs, settings)
  local App, paths = require "pgolua.internal.dotnet.application", require "pgolua.internal.files.paths"
  local home = #inputs == 1 and App.home_of(inputs[1])
  local mains = home and paths.is_folder(home) and App.named_files { home }
  if home and require("pgolua.internal.dotnet.references").is_bundle(home) then
    mains = { home }
  elseif not mains or App.home_of(mains[1]) == mains[1] then
    return nil, "the input is not one application"
  end
  local given = { inputs = mains, retained = true }
  for name, value in pairs(settings or {}) do
    given[name] = given[name] or value
  end
  local result <close> = require("pgolua.trim").run(given)
  return result:causes()
end

---The leaves of a report, in the order of its tree. They add up to its total.
---@param sizes pgolua.SizeReport
---@return pgolua.SizeRow[]
function report.leaves(sizes)
  return nodes.rows(sizes)
end

---The largest rows of a report, then the sum of the others and the total, with each cell as text.
---@param sizes pgolua.SizeReport
---@param top integer how many rows to show
---@return pgolua.SizeCells
function report.size_table(sizes, top)
  return require("pgolua.report.table").cells(sizes, top)
end

---That table as lines of text, in columns.
---@param sizes pgolua.SizeReport
---@param top integer
---@return string[]
function report.size_lines(sizes, top)
  return require("pgolua.report.table").lines(sizes, top)
end

---A report as one HTML page that needs no network, with a treemap, a search and a table.
---@param sizes pgolua.SizeReport
---@param title string names the build
---@param other_title? string names the build that it was measured against
---@param causes? pgolua.Causes of a trim of the same build, for the page to show what keeps each item
---@return string
function report.size_page(sizes, title, other_title, causes)
  return require("pgolua.report.html_page").render(sizes, title, other_title, causes)
end

---@class pgolua.InspectOptions
---@field alone? boolean an application's `.dll` stands for itself, and not for its folder
---@field methods? string[] selectors; all methods by default
---@field il? boolean add locals, exception regions and instructions
---@field blocks? boolean add basic blocks and their edges
---@field native? boolean add the bytes of ReadyToRun code, and what was inlined
---@field summary? boolean count. Methods are then listed only with `methods`, `il` or `blocks`
---@field profile? string with `blocks`, the path of a profile whose counts to add
---@field dead? boolean with `blocks`, mark those that folding removes
---@field rules? string[] rule files to fold by; implies `dead`
---@field jobs? integer
---@field warn? fun(message: string) by default, warnings go to stderr

---Lists or counts the methods of assemblies.
---@param inputs string[] assemblies, applications, folders and single-file bundles
---@param options? pgolua.InspectOptions
---@return table listing what `pgolua inspect` prints as JSON
function report.inspect(inputs, options)
  options = options or {}
  return require("pgolua.report.inspection").run(inputs, options, options.warn or print_warning)
end

---Prints the same to stdout, each method as soon as it is read, so that memory does not grow with the listing.
---@param inputs string[]
---@param format "text"|"json"
---@param options? pgolua.InspectOptions
function report.print_listing(inputs, format, options)
  options = options or {}
  local inspection, streaming = require "pgolua.report.inspection", require "pgolua.report.streaming"
  local printer = format == "json" and streaming.json(inspection.key_of_methods(options)) or streaming.text()
  printer.finish(inspection.run(inputs, options, options.warn or print_warning, printer.method))
end

---What `inspect` gave, as lines of text.
---@param listing table
---@return string[]
function report.listing_lines(listing)
  return require("pgolua.report.listing").lines(listing)
end

---A number as the reports write it: "1,234", or with a noun "1 byte" and "1,234 bytes".
---@param number integer
---@param noun? string
---@return string
function report.figure(number, noun)
  local figures = require "pgolua.internal.text.figures"
  return noun and figures.counted(number, noun) or figures.grouped(number)
end

return report
