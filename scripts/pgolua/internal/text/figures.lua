-- Numbers as people read them.
local figures = {}

---1,234,567
---@param number integer
---@return string
function figures.grouped(number)
  local digits = tostring(math.abs(number)):reverse():gsub("%d%d%d", "%0,"):reverse():gsub("^,", "")
  return number < 0 and "-" .. digits or digits
end

---"1 file", "2 files"
---@param number integer
---@param noun string
---@return string
function figures.counted(number, noun)
  return ("%s %s%s"):format(figures.grouped(number), noun, number == 1 and "" or "s")
end

return figures
