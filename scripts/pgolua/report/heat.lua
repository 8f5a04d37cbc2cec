-- --profile: sorts the bytes of methods into hot, cold and never run, and sums them up the tree.
local nodes = require "pgolua.report.nodes"
local profiles = require "pgolua.profile"

local heat = {}

-- The heaviest methods that together have this share of the weight are hot.
local HOT_SHARE = 0.9

---@alias pgolua.Heat "hot"|"cold"|"never"

---The methods that ran, with the weights of their instantiations summed, the heaviest first.
---@param profile pgolua.Profile
---@param program pgolua.Program
---@return {method: pgolua.Method, weight: number, repeats: boolean}[]
---@return number total
local function list_runs(profile, program)
  local methods, runs, run_of, total = profile:locate(program), {}, {}, 0
  for entry in profile:entries() do
    local method = entry.executed and methods[entry]
    if method and method.module.ships then
      local run = run_of[method] or { method = method, weight = 0, repeats = false }
      runs[#runs + 1], run_of[method] = not run_of[method] and run or nil, run
      run.weight, run.repeats, total =
        run.weight + entry.weight, run.repeats or not entry.run_once, total + entry.weight
    end
  end
  table.sort(runs, function(a, b)
    return a.weight > b.weight
  end)
  return runs, total
end

---By assembly and by name, so that a package's copies of one library for several frameworks all get their heat.
---@param profile pgolua.Profile
---@param program pgolua.Program
---@return table<string, table<string, pgolua.Heat>>
local function classify(profile, program)
  local runs, total = list_runs(profile, program)
  local sum, lightest_hot, by_assembly = 0, math.huge, {}
  for _, run in ipairs(runs) do
    lightest_hot, sum = sum < total * HOT_SHARE and run.weight or lightest_hot, sum + run.weight
    local is_hot = run.weight >= lightest_hot or (total == 0 and run.repeats)
    local name = nodes.method_name(run.method)
    -- The key "" serves code in another file than its method's: a composite's, and instantiations.
    for _, assembly in ipairs { run.method.module.name, "" } do
      by_assembly[assembly] = by_assembly[assembly] or {}
      by_assembly[assembly][name] = by_assembly[assembly][name] or is_hot and "hot" or "cold"
    end
  end
  return by_assembly
end

---@param node pgolua.SizeNode
---@param own table<string, pgolua.Heat>
---@param any table<string, pgolua.Heat>
local function paint(node, own, any)
  local sum = { hot = 0, cold = 0, never = 0 }
  for _, child in ipairs(node.children or {}) do
    if child.kind == "method" and not child.lacks_body then
      local states = child.metadata > 0 and own or any
      child.heat = { hot = 0, cold = 0, never = 0 }
      child.heat[states[node.name .. "::" .. child.name] or "never"] = child.bytes
    elseif child.children then
      paint(child, own, any)
    end
    local part = child.heat
    if part then
      sum.hot, sum.cold, sum.never = sum.hot + part.hot, sum.cold + part.cold, sum.never + part.never
      node.heat = sum
    end
  end
end

---@param root pgolua.SizeNode of a tree that goes down to methods
---@param build pgolua.Build
---@param path string
function heat.add(root, build, path)
  local locations = {}
  for _, file in ipairs(build.files) do
    locations[#locations + 1] = file.module and not file.packed_bytes and file.source or nil
  end
  build:add_references()
  local options = { program = build.program, references = locations, warn = build.warn, jobs = build.program.jobs }
  local profile <close> = profiles.open(path, options)
  local states = classify(profile, build.program)
  if not states[""] then
    build.warn(path .. ": no method that it ran is in these files; is it the profile of another program?")
  end
  root.heat = { hot = 0, cold = 0, never = 0 }
  for _, file in ipairs(root.children) do
    paint(file, states[file.name] or {}, states[""] or {})
    for state, bytes in pairs(file.heat or {}) do
      root.heat[state] = root.heat[state] + bytes
    end
  end
end

return heat
