-- Images whose cells or bodies all share one long part. The output and the work must still be bounded.
local Image = require "support.pe_image"
local dotnet = require "support.dotnet"
local files = require "support.files"
local samples = require "fuzz.samples"

local SOURCE = dotnet.framework .. "/System.Data.Common.dll"
local IMPORTS, ENTRY_POINTS, DEBUG_INFO, INSTANCES = 101, 103, 105, 109
local IMPORT_ROW_SIZE, CELLS_SIZE_AT, SIGNATURES_AT, CALLS = 20, 4, 12, 4

---The offset of a section's RVA, which its size follows.
local function section(image, type)
  local at = image:follow(image:cli "native_header") + 16
  while image:get("I4", at) ~= type do
    at = at + 12
  end
  return at + 4
end

---Puts bytes in the place of the debug info, and gives their RVA.
local function plant(image, bytes)
  local at = section(image, DEBUG_INFO)
  assert(#bytes <= image:get("I4", at + 4))
  image:set("c" .. #bytes, image:follow(at), bytes)
  return image:get("I4", at)
end

local function calls_of(image)
  local row = image:follow(section(image, IMPORTS)) + CALLS * IMPORT_ROW_SIZE
  return image:get("I4", row + CELLS_SIZE_AT) // 8, image:follow(row + SIGNATURES_AT)
end

local function carry(image)
  local program <close>, module = samples.open(image:write(files.temp_folder() .. "/damaged.dll"))
  local plan = program:plan()
  plan:carry_native()
  return plan:write({ { module = module } })[1]
end

local function varint(value)
  return string.pack("<BI4", 0xF, value)
end

---A block of a sparse array with every entry present, each of two numbers.
local function tree(first, count, at, entry)
  if count == 1 then
    return entry(first, at)
  end
  local low = tree(first, count // 2, at + 5, entry)
  return varint(5 + #low << 2 | 3) .. low .. tree(first + count // 2, count // 2, at + 5 + #low, entry)
end

---All bodies but those of the last block get one list of `cells` calls, which ends in a table that is not there.
local function with_shared_list(cells)
  local image, blocks = Image.read(SOURCE), 200
  local list = string.char(CALLS) .. ("\x11"):rep(cells // 2) .. "\xF0\x07"
  local offsets, trees, at = {}, {}, 4 * blocks + #list
  for block = 1, blocks do
    offsets[block] = string.pack("<I4", at)
    trees[block] = tree((block - 1) * 16, 16, at, function(index, entry_at)
      return varint(block < blocks and index << 2 | 3 or index << 1) .. varint(entry_at + 5 - 4 * blocks)
    end)
    at = at + #trees[block]
  end
  local array = varint(blocks * 16 << 2 | 2) .. table.concat(offsets) .. list .. table.concat(trees)
  image:set("I4I4", section(image, ENTRY_POINTS), plant(image, array), #array)
  image:set("I4I4", section(image, INSTANCES), 0, 0)
  return image
end

describe("Carrying a damaged image", function()
  it("writes only IL when every cell has one long signature", function()
    local image = Image.read(SOURCE)
    local count, signatures = calls_of(image)
    local rva = plant(image, string.pack(">BI2", 0x30, 0x8000 | 16000) .. ("\1"):rep(16000))
    image:set("c" .. 4 * count, signatures, string.pack("<I4", rva):rep(count))
    local result = carry(image)
    assert.matches("its parts overlap", result.native_obstacle)
    assert.is_true(result.size < #image.bytes)
  end)

  it("gives up, rather than read one long and broken list of cells for every body", function()
    assert.is_true(carry(with_shared_list(2)).bodies.kept > 0)
    local result = carry(with_shared_list(calls_of(Image.read(SOURCE)) - 2))
    assert.matches("its parts overlap", result.native_obstacle)
  end)
end)

describe("plan:carry_native", function()
  it("refuses entries without their profile", function()
    local program <close> = samples.open(SOURCE)
    assert.error_matches(function()
      program:plan():carry_native(nil, { 1 })
    end, "entries need their profile")
  end)
end)
