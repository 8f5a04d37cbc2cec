-- ILLink's response files: split into words, which are then read as options.
local options = require "pgolua.illink.options"
local response_file = require "pgolua.illink.response_file"

local WORDS = [[
-a "obj/my app.dll" EntryPoint -reference "C:\sdk\\" -reference a\"b.dll --singlewarn- --singlewarn app
--trim-mode link --action copy app --feature A.B false -x roots.xml --substitutions s.xml -b --skip-unresolved true
--nowarn "IL2026;2027" --warnaserror- --warnaserror IL2104 --warn 5 --enable-opt sealer --disable-opt ipconstprop app
--custom-data A=b --link-attributes l.xml --keep-metadata all -out "obj/linked"
]]

local function seeds()
  return { WORDS }
end

local function start()
  return function(input)
    options.parse(response_file.split(input))
  end
end

return { seeds = seeds, start = start, reads_in_lua = true }
