-- Size reports: where the bytes of a build are. stubs/size.lua describes the result.
local Build = require "pgolua.report.build"
local nodes = require "pgolua.report.nodes"
local object = require("pgolua.core").json.object

local report = { DEPTHS = nodes.DEPTHS }

---@class pgolua.SizeOptions
---@field by? pgolua.SizeDepth "assembly" by default, or "type" for a build of one file
---@field against? string[] the inputs of an earlier build
---@field profile? string the path of a profile or a trace
---@field jobs? integer
---@field warn? fun(message: string) by default, warnings go to stderr

---@param message string
local function print_warning(message)
  io.stderr:write("pgolua: warning: ", message, "\n")
end

---@param inputs string[] assemblies, folders, single-file applications and packages
---@param options? pgolua.SizeOptions
---@return pgolua.SizeReport
---@return string[] paths every file that was read
function report.measure(inputs, options)
  options = options or {}
  local warn = options.warn or print_warning
  local build <close> = Build.open(inputs, options.jobs, warn)
  local by, read = options.by or #build.files == 1 and "type" or "assembly", build.paths
  local root = build:measure(options.profile and "method" or by)
  if options.profile then
    require("pgolua.report.heat").add(root, build, options.profile)
    nodes.prune(root, by)
    read[#read + 1] = options.profile
  end
  if options.against then
    local other <close> = Build.open(options.against, options.jobs, warn)
    require("pgolua.report.difference").add(root, other:measure(by))
    table.move(other.paths, 1, #other.paths, #read + 1, read)
  end
  local result = { total_bytes = root.bytes, by = by, totals = root, assemblies = root.children }
  root.children = nil
  return object(result, { "total_bytes", "by", "totals", "budgets", "assemblies" }), read
end

return report
