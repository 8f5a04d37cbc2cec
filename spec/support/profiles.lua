-- A small application, and IBC data and MIBC files made without pgolua's writers.
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"
local il = require "support.il"
local nuget = require "support.nuget"
local process = require "support.process"

local profiles = {}

function profiles.shop()
  return csharp.compile { name = "shop", sources = { "spec/fixtures/profile/Shop.cs" } }
end

function profiles.mibc()
  return il.assemble { name = "data", source = files.read "spec/fixtures/profile/Data.il" }
end

---The methods that crossgen2 gives code in a partial image, sorted.
function profiles.compiled(assembly, flags)
  local folder, names = files.temp_folder(), {}
  local crossgen2 = { nuget.executable("%.crossgen2%.", "crossgen2"), "-r", dotnet.framework .. "/*.dll" }
  process.output { crossgen2, assembly, "-O", "--partial", "--map", flags, "-o", folder .. "/shop.dll" }
  for name in files.read(files.list(folder, "%.map$")[1]):gmatch "| shop_Shop_(%S+)  %(MethodWithGCInfo%)" do
    names[#names + 1] = name
  end
  table.sort(names)
  return names
end

function profiles.u32(...)
  return ("<" .. ("I4"):rep(select("#", ...))):pack(...)
end

local u32 = profiles.u32

---@param sections table[] each a kind and its bytes
---@param options? {major?: integer, flags?: integer}
function profiles.ibc(sections, options)
  options = options or {}
  local head = u32(40, 0xB1D0F11E, options.major or 3) .. ("\7"):rep(16) .. u32(12, 0, options.flags or 0, #sections)
  local offset, body = #head + 12 * #sections, ""
  for _, section in ipairs(sections) do
    head, body = head .. u32(section[1], offset + #body, #section[2]), body .. section[2]
  end
  return head .. body .. u32(0xB4356F98)
end

---A plain blob stream.
---@param blobs table[] each a type, a token, its bytes, and any links
function profiles.blobs(blobs)
  local stream = ""
  for _, blob in ipairs(blobs) do
    local record = u32(blob[1], blob[2], table.unpack(blob, 4)) .. ("<s4"):pack(blob[3])
    stream = stream .. u32(#record + 4) .. record
  end
  return stream .. u32(12, 0xFFFFFFFF, 0)
end

---Each entry's fields, by its name.
function profiles.contents(profile)
  local listing, all = require "pgolua.profile.listing", {}
  for entry in profile:entries() do
    all[entry.name] = listing.method(entry, true)
  end
  return all
end

return profiles
