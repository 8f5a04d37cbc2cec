-- Writes a single-file bundle by hand, with no real host in it.
local files = require "support.files"

local bundle = {}

local SIGNATURE = "\x8b\x12\x02\xb9\x6a\x61\x20\x38\x72\x7b\x93\x02\x14\xd7\xa0\x32"
  .. "\x13\xf5\xb9\xe6\xef\xae\x33\x18\xee\x3b\x2d\xce\x24\xb3\x6a\xae"
bundle.HOST_SIZE = 48

---@param members table[] each a path and its bytes, with any `packed` form of them, or a false `size` or `offset`
function bundle.of(members, version)
  version = version or 6
  local data, directory = {}, { ("<I4I4I4s1"):pack(version, 0, #members, "id"), version > 1 and ("\0"):rep(40) or "" }
  local offset = bundle.HOST_SIZE
  for index, member in ipairs(members) do
    data[index] = member.packed or member[2]
    directory[index + 2] = ("<I8I8"):pack(member.offset or offset, member.size or #member[2])
      .. (version >= 6 and ("<I8"):pack(#(member.packed or "")) or "")
      .. ("<Bs1"):pack(0, member[1])
    offset = offset + #data[index]
  end
  return "\127ELF" .. ("<I4I8"):pack(0, offset) .. SIGNATURE .. table.concat(data) .. table.concat(directory)
end

function bundle.of_folder(folder)
  local members = {}
  for index, path in ipairs(files.list(folder, ".")) do
    members[index] = { files.basename(path), files.read(path) }
  end
  return bundle.of(members)
end

return bundle
