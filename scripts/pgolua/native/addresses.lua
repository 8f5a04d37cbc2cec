-- Addresses as people type them: in hex, with or without 0x, and any white space between them.
local addresses = {}

---@param word string
---@return integer?
function addresses.parse(word)
  local digits = word:match "^%x+$" or word:match "^0[xX](%x+)$"
  return digits and (#digits <= 16 or #digits:match "^0*(.*)" <= 16) and tonumber(digits, 16) or nil
end

---Calls `visit` with each address of one line.
---@param line string
---@param visit fun(address: integer)
---@return string? problem
function addresses.each(line, visit)
  local only = addresses.parse(line)
  if only then
    return visit(only)
  end
  for word in line:gmatch "[^%s,]+" do
    local address = addresses.parse(word)
    if not address then
      return ("%q is not an address in hex"):format(word:sub(1, 60))
    end
    visit(address)
  end
end

return addresses
