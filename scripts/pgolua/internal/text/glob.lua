-- Names with wildcards. A Lua pattern with several ".*" would backtrack, for a time that doubles with each.
local glob = {}

---A name's literal pieces, with any run of characters between each two.
---@alias pgolua.Glob string[]

---@param text string in which * is any run of characters
---@return pgolua.Glob
function glob.parse(text)
  local pieces = {}
  for piece in (text .. "*"):gmatch "([^*]*)%*" do
    pieces[#pieces + 1] = piece
  end
  return pieces
end

---@param pieces pgolua.Glob
---@param text string
---@return boolean
function glob.matches(pieces, text)
  local first, last = pieces[1], pieces[#pieces]
  if #pieces == 1 then
    return text == first
  end
  local matched = text:sub(1, #first) == first and #first or nil
  for index = 2, #pieces - 1 do
    matched = matched and select(2, text:find(pieces[index], matched + 1, true))
  end
  return matched ~= nil and matched + #last <= #text and text:sub(#text - #last + 1) == last
end

return glob
