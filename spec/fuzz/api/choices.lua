-- Reads a fuzzer's input as a run of decisions. Past its end, every number is zero.
local Choices = {}
Choices.__index = Choices

function Choices.new(bytes)
  return setmetatable({ bytes = bytes, at = 1 }, Choices)
end

function Choices:is_spent()
  return self.at > #self.bytes
end

---@param size integer in bytes
function Choices:integer(size)
  local value = 0
  for at = self.at, self.at + size - 1 do
    value = value << 8 | (self.bytes:byte(at) or 0)
  end
  self.at = self.at + size
  return value
end

function Choices:text()
  local size = self:integer(1) % 16
  self.at = self.at + size
  return self.bytes:sub(self.at - size, self.at - 1)
end

function Choices:one_in(count)
  return self:integer(1) % count == count - 1
end

function Choices:pick(list)
  return list[self:integer(#list > 256 and 2 or 1) % math.max(#list, 1) + 1]
end

return Choices
