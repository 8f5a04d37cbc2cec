-- Applies rules.leave_out: the runtime's native files that nothing in a trimmed, self-contained program can load.
local native_libraries = {}

local EXTENSIONS = { so = true, dylib = true, dll = true, exe = true }

---A library's name, whichever way a platform or a P/Invoke spells it.
---@param name string
---@return string
local function plain_name(name)
  name = name:match("[^/\\]*$"):lower()
  local stem, extension = name:match "^(.*)%.(%a+)$"
  return ((EXTENSIONS[extension] and stem or name):gsub("^lib", ""))
end

---The names that kept P/Invoke methods import, and those in a runtimeconfig, which may choose a garbage collector.
---@param inputs pgolua.Inputs
---@param marker pgolua.Marker
---@return table<string, true>
local function loadable(inputs, marker)
  local names = {}
  for _, import in ipairs(marker:native_imports()) do
    names[plain_name(import.name)] = true
  end
  for _, config in ipairs(inputs.configs) do
    for text in config.text:gmatch '"([^"]*)"' do
      names[plain_name(text)] = true
    end
  end
  return names
end

---Only marking can show that nothing loads a library, so a pass that only folds leaves out none.
---@param inputs pgolua.Inputs
---@param unwanted {name: string, cost?: string}[]
---@param marking pgolua.Marking
---@return table<pgolua.File, {cost?: string}>
function native_libraries.unused(inputs, unwanted, marking)
  local by_name, unused = {}, {}
  for _, library in ipairs(unwanted) do
    by_name[plain_name(library.name)] = library
  end
  if next(by_name) and inputs:is_self_contained() then
    local needed = loadable(inputs, marking.marker)
    for _, file in ipairs(inputs.files) do
      local name = not file.module and not file.target:find("/", 1, true) and plain_name(file.target)
      unused[file] = name and not needed[name] and by_name[name] or nil
    end
  end
  return unused
end

---The files that `unused` would give if no kept P/Invoke named them, each with the rows that do name it.
---@param inputs pgolua.Inputs
---@param unwanted {name: string}[]
---@param marking pgolua.Marking
---@return table<pgolua.File, {module: pgolua.Module, token: integer}[]>
function native_libraries.importers(inputs, unwanted, marking)
  local by_name, importers = {}, {}
  for _, library in ipairs(inputs:is_self_contained() and unwanted or {}) do
    by_name[plain_name(library.name)] = {}
  end
  for _, import in ipairs(marking.marker:native_imports()) do
    table.insert(by_name[plain_name(import.name)] or {}, import)
  end
  for _, file in ipairs(inputs.files) do
    importers[file] = not file.module and not file.target:find("/", 1, true) and by_name[plain_name(file.target)] or nil
  end
  return importers
end

return native_libraries
