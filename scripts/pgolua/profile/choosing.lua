-- Which of a profile's entries `profile show` lists, and in what order.
local glob = require "pgolua.internal.text.glob"

local choosing = {}

---@param entry pgolua.Entry
---@return integer
local function hottest_count(entry)
  local most = 0
  for _, counted in ipairs { entry.blocks, entry.edges } do
    for _, each in ipairs(counted) do
      most = math.max(most, each.count)
    end
  end
  return most
end

---What each order sorts by, the smallest first.
---@type table<pgolua.ProfileOrder, fun(entry: pgolua.Entry): any>
local SORT_KEYS = {
  weight = function(entry)
    return -entry.weight
  end,
  count = function(entry)
    return -hottest_count(entry)
  end,
  order = function(entry)
    return (entry.order or 0) > 0 and entry.order or math.huge
  end,
  name = function(entry)
    return entry.name
  end,
}

---@param entries pgolua.Entry[]
---@param orders pgolua.ProfileOrder[] each decides what those before it leave even; at last, the profile's own does
local function sort(entries, orders)
  local keys = {}
  for place, entry in ipairs(entries) do
    keys[entry] = {}
    for index, order in ipairs(orders) do
      keys[entry][index] = (SORT_KEYS[order] or error(("there is no order '%s'"):format(order), 0))(entry)
    end
    table.insert(keys[entry], place)
  end
  table.sort(entries, function(left, right)
    local index = 1
    while index <= #orders and keys[left][index] == keys[right][index] do
      index = index + 1
    end
    return keys[left][index] < keys[right][index]
  end)
end

---@param pattern string with * for any run of characters
---@param name string
---@return boolean
local function fits(pattern, name)
  return glob.matches(glob.parse(pattern), name)
end

---A profile needs no assemblies, so a selector is held against the name that it prints: with and without its
---parameters and type arguments, and a type's name stands for all its methods.
---@param text string
---@param entry pgolua.Entry
---@return boolean
local function matches_name(text, entry)
  local assembly, pattern = text:match "^%[(.-)%](.*)"
  if assembly and not fits(assembly:lower(), (entry.assembly or ""):lower()) then
    return false
  end
  pattern = (pattern or text):gsub("%(%.%.%.%)$", ""):gsub(", ", ","):gsub("<,*>", "<*>"):gsub("`%d+", "<*>")
  local bare = entry.name:gsub("%b()$", "")
  local plain = bare:gsub("([%w_])%b<>", "%1")
  return fits(pattern, entry.name)
    or fits(pattern, bare)
    or fits(pattern, plain)
    or fits(pattern, plain:match "^(.*)::" or "")
end

---@param profile pgolua.Profile
---@param selectors string[]
---@param program? pgolua.Program
---@return pgolua.Entry[]
local function select_entries(profile, selectors, program)
  local methods, chosen, entries = program and profile:locate(program) or {}, {}, {}
  for _, text in ipairs(selectors) do
    -- The printed name of an instantiation is no selector, but can still be matched as a name.
    local named, count, is_selector, found = {}, 0, false, nil
    if program then
      is_selector, found = pcall(program.methods, program, text)
    end
    if is_selector and found then
      for method in found do
        named[method] = true
      end
    end
    for entry in profile:entries() do
      if named[methods[entry]] or matches_name(text, entry) then
        chosen[entry], count = true, count + 1
      end
    end
    if count == 0 then
      local hint = program and "" or "; without --assembly, spell it as the profile prints it"
      error(not is_selector and found or ('no method of the profile matches "%s"%s'):format(text, hint), 0)
    end
  end
  for entry in profile:entries() do
    entries[#entries + 1] = (chosen[entry] or not selectors[1]) and entry or nil
  end
  return entries
end

---@param profile pgolua.Profile
---@param options pgolua.DescribeOptions
---@return pgolua.Entry[]
---@return integer left_out how many more `top` leaves out
function choosing.entries(profile, options)
  local selectors = options.methods or {}
  local entries = select_entries(profile, selectors, selectors[1] and options.program or nil)
  if options.sort or options.top then
    sort(entries, options.sort and { options.sort } or { "weight", "count" })
  end
  local count = math.min(#entries, options.top or #entries)
  return table.move(entries, 1, count, 1, {}), #entries - count
end

return choosing
