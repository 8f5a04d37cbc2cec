-- The report of `symbolize` on samples: as data, which is its JSON, and as lines of text made from that data.
local il_text = require("pgolua.native.dump").il
local object = require("pgolua.core").json.object

local summing = {}

local KEYS = { "samples", "samples_inside", "frames", "frames_unnamed", "output", "methods", "stacks", "blocks" }

---@param samples pgolua.Samples
---@param options {folded?: boolean, blocks?: boolean, output?: string}
---@return table
function summing.report(samples, options)
  local report = object({ samples = samples.count, samples_inside = samples.inside, output = options.output }, KEYS)
  report.frames, report.frames_unnamed = samples.frames, object(samples.unnamed)
  local unnamed = 0
  for _, count in pairs(samples.unnamed) do
    unnamed = unnamed + count
  end
  if samples.inside == 0 and (options.blocks or options.output or unnamed == samples.frames) then
    samples.warn(("none of the %d samples was taken in the code of %s"):format(samples.count, samples.subject))
  end
  report.stacks = (options.folded or not (options.blocks or options.output)) and samples:stacks() or nil
  report.blocks = options.blocks and samples:blocks() or nil
  if options.output then
    local profile <close> = samples:profile()
    profile:save(options.output, { format = "mibc", inputs = samples.paths })
    report.methods = #profile
  end
  return report
end

---@param report table
---@return string[]
function summing.lines(report)
  local lines = {}
  for _, stack in ipairs(report.stacks or {}) do
    local names = {}
    for depth, name in ipairs(stack.frames) do
      names[depth] = name:gsub("[;%c]", "_")
    end
    lines[#lines + 1] = ("%s %d"):format(table.concat(names, ";"), stack.samples)
  end
  for _, block in ipairs(report.blocks or {}) do
    local place = il_text(block.il_offset or block.marker)
      .. (block.file and (" at %s:%d"):format(block.file, block.line) or "")
    lines[#lines + 1] = ("%8d  %s %s"):format(block.samples, block.method, place)
  end
  if #lines == 0 and report.output then
    lines[1] = ("%s: %d methods, from %d of %d samples"):format(
      report.output,
      report.methods,
      report.samples_inside,
      report.samples
    )
  end
  return lines
end

return summing
