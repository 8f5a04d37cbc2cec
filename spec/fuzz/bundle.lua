-- Writes a single-file bundle by hand, with no real host in it.
local SIGNATURE = "\x8B\x12\x02\xB9\x6A\x61\x20\x38\x72\x7B\x93\x02\x14\xD7\xA0\x32"
  .. "\x13\xF5\xB9\xE6\xEF\xAE\x33\x18\xEE\x3B\x2D\xCE\x24\xB3\x6A\xAE"
local START = 16 + #SIGNATURE

---@param options? {copies?: integer, unpacked_size?: integer} how often the directory lists it, and what it claims
return function(name, contents, options)
  options = options or {}
  local copies, size = options.copies or 1, options.unpacked_size
  local entry = string.pack("<I8I8I8Bs1", START, size or #contents, size and #contents or 0, 1, name)
  local directory = string.pack("<I4I4I4s1c40", 6, 0, copies, "id", "") .. entry:rep(copies)
  return string.pack("<c8I8", "\127ELF", START + #contents) .. SIGNATURE .. contents .. directory
end
