-- All the code that a sampled process ran: its images, each opened when a frame first lies in it, and its JIT code.
local App = require "pgolua.internal.dotnet.application"
local JitMap = require "pgolua.native.jit_map"
local Symbolizer = require "pgolua.native.symbolizer"
local core = require "pgolua.core"
local native = require "pgolua.native"
local paths = require "pgolua.internal.files.paths"
local references = require "pgolua.internal.dotnet.references"
local traces = require "pgolua.trace"

---@class pgolua.ProcessOptions: pgolua.NativeOptions
---@field traces? string[] `.nettrace` files of the same run, which name its JIT code
---@field perf_maps? string[] the same from the runtime's perf maps; by default, /tmp/perf-PID.map if it is there
---@field pdb? string[] PDB files, or folders of them, to try before the one beside an assembly

---@class pgolua.BundledImage
---@field offset integer in the bundle
---@field module pgolua.Module

---Names the frames of a process, in whichever image or JIT code they lie.
---@class pgolua.Process
---@field options pgolua.ProcessOptions private to this folder
---@field warn fun(message: string) private to this folder
---@field input? string private to this folder
---@field paths string[] private to this folder
---@field missing string[] private to this folder
---@field private own? pgolua.Symbolizer|pgolua.Module the input's own code, or the assembly that has it
---@field private given table<string, pgolua.Symbolizer|pgolua.Module|pgolua.BundledImage[]|false> by path in the input
---@field private main? string the file name of the application's own assembly
---@field private by_path table<string, pgolua.Symbolizer|pgolua.Module|pgolua.BundledImage[]|false>
---@field private by_image table<string, pgolua.Symbolizer> by the path of a module's image
---@field private traces {symbolizer: pgolua.Symbolizer, trace: pgolua.Trace}[]
---@field private maps pgolua.JitMap[]
---@field private default_maps table<string, pgolua.JitMap|false> by process id
local Process = {}
Process.__index = Process

local SNIFFED_BYTES = 256

---@private
---@param code pgolua.Code
---@return pgolua.Symbolizer
function Process:symbolizer_of(code)
  self.paths[#self.paths + 1] = code.path
  for _, module in ipairs(code.image and code.image.modules or {}) do
    self.paths[#self.paths + 1] = module.path
  end
  return Symbolizer.new(code, { pdb = self.options.pdb, warn = self.warn })
end

---@param module pgolua.Module
---@return string path of the file that holds its code
local function image_path(module)
  return module.composite and paths.join(paths.folder(module.path), module.composite) or module.path
end

---The assemblies of a composite share one.
---@private
---@param source pgolua.Symbolizer|pgolua.Module
---@return pgolua.Symbolizer?
function Process:open(source)
  if type(source) == "table" then
    return source --[[@as pgolua.Symbolizer]]
  elseif not source.is_ready_to_run then
    return nil
  end
  local path = image_path(source --[[@as pgolua.Module]])
  self.by_image[path] = self.by_image[path] or self:symbolizer_of(native.of(source --[[@as pgolua.Module]]))
  return self.by_image[path]
end

---Each assembly that a bundle stores uncompressed, which is what the runtime can map.
---@param app pgolua.App
---@return pgolua.BundledImage[]
local function images_in(app)
  local images, offsets = {}, app.bundle_offsets
  for _, module in ipairs(app.modules) do
    local offset = offsets[image_path(module)]
    images[#images + 1] = offset and { offset = offset, module = module }
  end
  return images
end

---@private
---@param path string
function Process:add_trace(path)
  local locations = { table.unpack(self.options.references or {}) }
  locations[#locations + 1] = self.input ~= path and self.input and App.home_of(self.input) or nil
  local trace = traces.open(core.program(self.options.jobs), path, { references = locations, warn = self.warn })
  local symbolizer = self:symbolizer_of(traces.code_of(trace, { warn = self.warn }))
  self.traces[#self.traces + 1] = { trace = trace, symbolizer = symbolizer }
  return symbolizer
end

---perf's own files are what a newcomer names first.
---@param path string
local function refuse_samples(path)
  local file <close> = paths.is_file(path) and io.open(path, "rb") or nil
  local start = file and file:read(SNIFFED_BYTES) or ""
  if start:find "^PERFILE2" then
    error(("%s: a recording; pipe `perf script --show-mmap-events -i %s` into symbolize"):format(path, path), 0)
  elseif not start:find "%z" and start:find " %d+%.%d+: " then
    error(("%s: the output of `perf script` goes on stdin, as in: symbolize < %s"):format(path, path), 0)
  end
end

---@private
---@param input string
function Process:add_input(input)
  refuse_samples(input)
  local is_bundle = references.is_bundle(input)
  if traces.is_trace(input) then
    self.own = self:add_trace(input)
  elseif is_bundle or paths.is_folder(input) or not self.options.alone and App.home_of(input) ~= input then
    local app = App.open({ input }, self.options --[[@as table]]):add_references()
    local home = paths.join(App.home_of(input), "")
    for _, module in ipairs(app.modules) do
      local image = image_path(module)
      local target = image:sub(1, #home) == home and image:sub(#home + 1) or paths.name(image)
      self.given[target] = self.given[target] or module.is_ready_to_run and module
    end
    self.own, self.main = app.mains[1], app.mains[1] and paths.name(app.mains[1].path)
    if is_bundle then
      self.given[paths.name(input)] = images_in(app)
    end
    table.move(app.paths, 1, #app.paths, #self.paths + 1, self.paths)
  else
    local symbolizer = self:symbolizer_of(native.open(input, self.options))
    self.own, self.given[paths.name(symbolizer.code.path)] = symbolizer, symbolizer
  end
end

---@param input? string an application, a folder, a bundle, an image or a trace
---@param options pgolua.ProcessOptions
---@return pgolua.Process
function Process.new(input, options)
  local warn = options.warn or require("pgolua.internal.text.messages").warn
  local self = setmetatable({ input = input, options = options, warn = warn, given = {}, by_path = {} }, Process)
  self.by_image, self.traces, self.maps, self.default_maps, self.missing = {}, {}, {}, {}, {}
  self.paths = { table.unpack(options.pdb or {}) }
  if input then
    self:add_input(input)
  end
  for _, path in ipairs(options.traces or {}) do
    self:add_trace(path)
  end
  for index, path in ipairs(options.perf_maps or {}) do
    self.maps[index], self.paths[#self.paths + 1] = JitMap.read(path), path
  end
  return self
end

---The code of the input itself: an application's own assembly, an image or a trace. It is an error if it has none.
---@return pgolua.Symbolizer
function Process:symbolizer()
  local own = self.own or error(("%s: name one of the images in it"):format(self.input or "the process"), 0)
  return self:open(own) or self:symbolizer_of(native.of(own --[[@as pgolua.Module]]))
end

---In a folder of references, or else where the process had the file: this machine may have another build there.
---@private
---@param path string as the process knew it
---@return pgolua.Symbolizer|pgolua.BundledImage[]|false
function Process:open_mapped(path)
  local name, found = paths.name(path), nil
  if not references.name_of(name) then
    return not name:find "%.so[.%d]*$"
      and references.is_bundle(path)
      and images_in(App.open({ path }, self.options --[[@as table]]):add_references())
  end
  for _, folder in ipairs(self.options.references or {}) do
    local candidate = paths.name(folder) == name and folder or paths.join(folder, name)
    found = found or paths.is_file(candidate) and candidate or nil
  end
  found = found or paths.is_file(path) and path
  if not found then
    self.missing[#self.missing + 1] = name
    return false
  end
  local is_open, result = pcall(native.open, found, { references = self.options.references, jobs = 1 })
  if not is_open then
    self.warn(("%s; its frames stay unnamed"):format(result))
  end
  return is_open and self:symbolizer_of(result)
end

---Whether a mapped file that is named like one of the application's is another's: the framework's newer one, which the
---host prefers, or that of a second program in the recording.
---@private
---@param folder string that the process had in the place of the application's
---@param target string
---@return boolean
function Process:is_namesake(folder, target)
  local is_framework, is_here = folder:find "/shared/Microsoft%.[%w.]+%.App/" ~= nil, paths.is_file(folder .. target)
  if not self.main then
    return is_framework and is_here
  end
  return is_framework or is_here and not paths.is_file(folder .. self.main)
end

---The file of the input whose path there is the longest ending of a mapped one. Plug-ins may have files of one name.
---@private
---@param path string
---@return pgolua.Symbolizer|pgolua.Module|pgolua.BundledImage[]|false|nil
function Process:given_for(path)
  local target = path
  while target and self.given[target] == nil do
    target = target:match "/(.*)"
  end
  local given = target and self.given[target]
  return not (type(given) == "userdata" and self:is_namesake(path:sub(1, -#target - 1), target)) and given
end

---@private
---@param path string as the process knew it
---@return pgolua.Symbolizer|pgolua.Module|pgolua.BundledImage[]|false
function Process:source_of(path)
  if self.by_path[path] == nil then
    self.by_path[path] = self:given_for(path) or not self.options.alone and self:open_mapped(path)
  end
  return self.by_path[path]
end

---Whether a mapped file holds managed code that is at hand.
---@param path string
---@return boolean
function Process:knows(path)
  return self:source_of(path) and true
end

---Whether a mapped file is the input's own image.
---@param path string
---@return boolean
function Process:is_own(path)
  local source = self:source_of(path)
  return source and source == self.own or type(self.own) == "userdata" and paths.name(path) == self.own.composite
end

---@param path string of a mapped file
---@param offset integer in that file
---@return pgolua.Symbol?
function Process:in_file(path, offset)
  local source = self:source_of(path)
  if type(source) == "table" and not source.code then
    local nearest
    for _, image in ipairs(source) do
      nearest = image.offset <= offset and (not nearest or image.offset > nearest.offset) and image or nearest
    end
    source, offset = nearest and nearest.module, nearest and offset - nearest.offset
  end
  local symbolizer = source and self:open(source --[[@as pgolua.Module]])
  local rva = symbolizer and symbolizer.code:rva_of(offset)
  return symbolizer and rva and (symbolizer:find(rva)) or nil
end

---Address spaces are laid out at random, so a trace or a map of another process of the run does not answer by mistake.
---@param address integer
---@param id? string of the process
---@return pgolua.Symbol|string|nil
function Process:in_jit_code(address, id)
  for _, each in ipairs(self.traces) do
    local symbol = each.symbolizer:find(address)
    if symbol then
      return symbol
    end
  end
  for _, map in ipairs(self.maps) do
    local name = map:find(address)
    if name then
      return name
    end
  end
  if id and not self.maps[1] and self.default_maps[id] == nil then
    local path = ("/tmp/perf-%s.map"):format(id)
    self.default_maps[id] = paths.is_file(path) and JitMap.read(path)
  end
  local map = id and self.default_maps[id]
  return map and map:find(address) or nil
end

---Counts each stack that `perf script` printed, or each plain address of the input's own code, as one sample.
---@param addresses integer[]|pgolua.AddressStream
---@param options? pgolua.AddressOptions
---@return pgolua.Samples
function Process:sample(addresses, options)
  if not addresses.is_perf_script then
    return self:symbolizer():sample(addresses, options)
  end
  local samples = require("pgolua.native.samples").new(self.warn, self.input or "the process", self.paths)
  require("pgolua.native.stdin").read_perf_script(addresses, samples, self, options and options.base)
  return samples
end

---The samples that the traces themselves hold, without those of threads that were waiting or in native code.
---@return pgolua.Samples
function Process:sample_traces()
  local samples = require("pgolua.native.samples").new(self.warn, self.input or "the process", self.paths)
  for _, each in ipairs(self.traces) do
    for stack in each.trace:stacks() do
      local frames = {}
      for depth, address in ipairs(stack) do
        frames[depth] = each.symbolizer:find(address) or "[unknown]"
      end
      samples:add(frames, stack.samples)
    end
  end
  if samples.count == 0 then
    local path = self.traces[1] and self.traces[1].trace.path or error("no trace was given", 0)
    error(path .. ": the trace has no samples of managed code; record it with `pgolua profile record --samples`", 0)
  end
  return samples
end

---Whether it has a trace.
---@return boolean
function Process:is_traced()
  return self.traces[1] ~= nil
end

---Whether a trace or a perf map has been read.
---@return boolean
function Process:names_jit_code()
  local has_map = self.maps[1] ~= nil
  for _, map in pairs(self.default_maps) do
    has_map = has_map or map ~= false
  end
  return has_map or self:is_traced()
end

return Process
