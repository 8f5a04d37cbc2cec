-- Lists of addresses, each of which is looked up.
local Symbolizer = require "pgolua.native.symbolizer"
local core = require "pgolua.core"
local files = require "support.files"
local native = require "pgolua.native"
local text_file = require "pgolua.internal.files.text_file"
local till = require "native.till"

local function seeds()
  local address = native.open((till.image())):body(1).address
  local list = ("%x\r\n\r\n  0X%X, 10\t00000000000000000001\n"):format(address, address + 9)
  return { "\u{FEFF}" .. list, "\xFF\xFE" .. list:gsub(".", "%0\0") }
end

local function start(folder)
  local symbolizer = Symbolizer.new(native.open((till.image())), { pdb = {}, warn = error })
  return function(input)
    local file <close> = assert(io.open(files.write(folder .. "/list.txt", input), "rb"))
    for line in text_file.lines(file, "list.txt") do
      local addresses, stop = core.parse_addresses(line)
      for _, address in ipairs(addresses) do
        symbolizer:find(address)
      end
      assert(not stop, "not an address")
    end
  end
end

return { seeds = seeds, start = start, reads_in_lua = true }
