-- Tells whether a program holds a file's name as text, in a string literal of an assembly that stays.

---@class pgolua.HeldNames
---@field private modules pgolua.Module[]
---@field private heaps? string their literals, as UTF-16 in lower case
---@field private endings table<string, string> by extension, the stretches of `heaps` that end with it
local HeldNames = {}
HeldNames.__index = HeldNames

local LONGEST_PATH = 260

---@param text string
---@return string
local function utf16(text)
  local units = {}
  for _, code in utf8.codes(utf8.len(text) and text or text:gsub("[\128-\255]", "?")) do
    if code > 0xFFFF then
      units[#units + 1] = string.pack("<I2I2", 0xD800 + (code - 0x10000 >> 10), 0xDC00 + (code & 0x3FF))
    else
      units[#units + 1] = string.pack("<I2", code)
    end
  end
  return table.concat(units):lower()
end

---@param inputs pgolua.Inputs
---@param marker? pgolua.Marker without one, every assembly stays
---@return pgolua.HeldNames
function HeldNames.new(inputs, marker)
  local modules = {}
  for _, file in ipairs(inputs.files) do
    if file.module and (not marker or marker:is_kept(file.module)) then
      modules[#modules + 1] = file.module
    end
  end
  return setmetatable({ modules = modules, endings = {} }, HeldNames)
end

---Searching megabytes of literals for each of hundreds of names would be slow, and few literals hold an extension.
---@private
---@param extension string as UTF-16
---@return string
function HeldNames:ending_with(extension)
  if not self.heaps then
    local heaps = {}
    for index, module in ipairs(self.modules) do
      heaps[index] = module:read_literals()
    end
    self.heaps = table.concat(heaps):lower()
  end
  if not self.endings[extension] then
    local stretches, heaps = {}, assert(self.heaps)
    local _, last = heaps:find(extension, 1, true)
    while last do
      stretches[#stretches + 1] = heaps:sub(math.max(1, last - 2 * LONGEST_PATH), last + 2)
      _, last = heaps:find(extension, last + 1, true)
    end
    self.endings[extension] = table.concat(stretches, "\1\1")
  end
  return self.endings[extension]
end

---Whether a literal holds a name or a path, in any letter case, and not only as a part of a longer name.
---@param name string
---@return boolean
function HeldNames:has(name)
  local text, wanted = self:ending_with(utf16(name:match "%.[^./\\]*$" or name)), utf16(name)
  local first, last = text:find(wanted, 1, true)
  while first do
    -- Neither a literal's length nor its closing byte looks like a letter in UTF-16.
    local before, after = text:sub(math.max(1, first - 2), first - 1), text:sub(last + 1, last + 2)
    if not before:find "^[%w_.-]\0" and not after:find "^[%w_]\0" then
      return true
    end
    first, last = text:find(wanted, first + 1, true)
  end
  return false
end

return HeldNames
