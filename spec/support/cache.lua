-- Keeps what outside tools build in build/cache, named by a hash of everything that went in.
local files = require "support.files"

local cache = {}

local FNV_OFFSET, FNV_PRIME = 0xcbf29ce484222325, 0x100000001b3

local function fingerprint(value, hash)
  if type(value) == "table" then
    for _, item in ipairs(value) do
      hash = fingerprint(item, hash)
    end
    return hash
  end
  local text = tostring(value)
  for index = 1, #text do
    hash = (hash ~ text:byte(index)) * FNV_PRIME
  end
  return (hash ~ #text) * FNV_PRIME
end

---Returns the folder that `build` filled for these inputs, calling it only the first time. Treat it as read-only.
---@param inputs table strings, or lists of them
---@param build fun(folder: string)
function cache.folder(label, inputs, build)
  local folder = ("%s/%s-%016x"):format(files.mkdir "build/cache", label, fingerprint(inputs, FNV_OFFSET))
  if not files.exists(folder) then
    -- Built aside and then renamed, so that neither a failure nor a concurrent run leaves half a folder.
    local staging = files.temp_folder()
    build(staging)
    assert(os.rename(staging, folder) or files.exists(folder), "cannot create " .. folder)
  end
  return folder
end

return cache
