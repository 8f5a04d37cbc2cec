-- What methods weigh in ReadyToRun code, by body and by block of IL, and what was inlined into them.
local App = require "pgolua.internal.dotnet.application"
local native = require "pgolua.native"
local object = require("pgolua.core").json.object
local paths = require "pgolua.internal.files.paths"
local references = require "pgolua.internal.dotnet.references"

local BODY_KEYS = { "name", "rva", "size", "prolog", "epilog", "unmapped", "blocks" }
local BLOCK_KEYS = { "offset", "bytes" }

---@class pgolua.NativeWeights
---@field private bodies table<pgolua.Method, {code: pgolua.Code, body: pgolua.CompiledBody}[]>
---@field private inlinees table<pgolua.Method, table<string, true>>
---@field private bytes integer
local Weights = {}
Weights.__index = Weights

---Paths, with a composite's assemblies in its place.
---@param inputs string[]
---@return string[]
function Weights.assemblies_of(inputs)
  local found, seen = {}, {}
  local function add(path)
    found[#found + 1], seen[path] = not seen[path] and path or nil, true
  end
  for _, input in ipairs(inputs) do
    local is_one_file = App.home_of(input) == input and not (paths.is_folder(input) or references.is_bundle(input))
    local code = is_one_file and native.open(input) or nil
    local _ <close> = code and code.program
    if code and code.image and code.image.composite and paths.name(code.path) == paths.name(input) then
      for _, module in ipairs(code.image.modules) do
        add(module.path)
      end
    else
      add(input)
    end
  end
  return found
end

---@private
---@param code pgolua.Code
function Weights:add(code)
  for body in code:bodies() do
    local method = body.method.definition
    if method then
      self.bodies[method] = self.bodies[method] or {}
      table.insert(self.bodies[method], { code = code, body = body })
    end
    self.bytes = self.bytes + ((not method or method.module.ships) and body.size + (body.cold_size or 0) or 0)
  end
  for _, pair in ipairs(code:inlining()) do
    if pair.inliner then
      self.inlinees[pair.inliner] = self.inlinees[pair.inliner] or {}
      self.inlinees[pair.inliner][pair.inlinee and tostring(pair.inlinee) or "?"] = true
    end
  end
end

---@param modules pgolua.Module[] those without native code weigh nothing
---@return pgolua.NativeWeights
function Weights.new(modules)
  local self = setmetatable({ bodies = {}, inlinees = {}, bytes = 0 }, Weights)
  for _, code in ipairs(native.images_of(modules)) do
    self:add(code)
  end
  return self
end

---All the modules' bytes of code.
---@return integer
function Weights:total()
  return self.bytes
end

---Gives every byte of a body to a block of its method's IL, or to the prolog, the epilog or no mapping.
---@param map pgolua.McMap
---@param method pgolua.Method
---@return table
local function weigh(map, method)
  local weight, by_block = { size = map.code_size, prolog = 0, epilog = 0, unmapped = 0, blocks = {} }, {}
  for block in method:blocks() do
    by_block[block.offset] = object({ offset = block.offset, bytes = 0 }, BLOCK_KEYS)
    table.insert(weight.blocks, by_block[block.offset])
  end
  local start, place = 0, "none" ---@type integer, pgolua.IlOffset
  local function count_to(offset)
    local block = math.type(place) and method:block_at(place --[[@as integer]])
    local holder, key = weight, (place == "prolog" or place == "epilog") and place or "unmapped"
    if block then
      holder, key = by_block[block.offset], "bytes"
    end
    holder[key], start = holder[key] + offset - start, offset
  end
  for entry in map:entries() do
    count_to(entry.offset)
    place = entry.il_offset
  end
  count_to(map.code_size)
  return object(weight, BODY_KEYS)
end

---@param method pgolua.Method
---@return integer bytes of all its bodies
---@return table[] bodies with `rva`, `size`, `prolog`, `epilog`, `unmapped`, `blocks`, and a generic one's `name`
---@return string[] inlined what the image lists, which may not be all
function Weights:of(method)
  local bytes, bodies, inlined = 0, {}, {}
  for index, compiled in ipairs(self.bodies[method] or {}) do
    local weight = weigh(compiled.code:map(compiled.body.number), method)
    local is_generic = #method.generic_parameters + #method.declaring_type.generic_parameters > 0
    weight.rva, weight.name = compiled.body.address, is_generic and compiled.body.method.name or nil
    bytes, bodies[index] = bytes + weight.size, weight
  end
  for name in pairs(self.inlinees[method] or {}) do
    inlined[#inlined + 1] = name
  end
  table.sort(inlined)
  return bytes, bodies, inlined
end

return Weights
