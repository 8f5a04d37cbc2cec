-- The perf-PID.map that the runtime writes under DOTNET_PerfMapEnabled: a line for each body that it compiles or stub
-- that it makes, with an address, a size and a name.
local text_file = require "pgolua.internal.files.text_file"

---@class pgolua.JitMap
---@field private starts integer[] sorted
---@field private sizes table<integer, integer> by start
---@field private names table<integer, string> by start
local JitMap = {}
JitMap.__index = JitMap

-- stylua: ignore
local KEYWORDS = {
  int8 = "sbyte", uint8 = "byte", int16 = "short", uint16 = "ushort", int32 = "int", uint32 = "uint", int64 = "long",
  uint64 = "ulong", float32 = "float", float64 = "double",
  ["System.Boolean"] = "bool", ["System.Char"] = "char", ["System.SByte"] = "sbyte", ["System.Byte"] = "byte",
  ["System.Int16"] = "short", ["System.UInt16"] = "ushort", ["System.Int32"] = "int", ["System.UInt32"] = "uint",
  ["System.Int64"] = "long", ["System.UInt64"] = "ulong", ["System.Single"] = "float", ["System.Double"] = "double",
  ["System.IntPtr"] = "nint", ["System.UIntPtr"] = "nuint", ["System.String"] = "string", ["System.Object"] = "object",
}
local LONGEST_NAME = 4096

---Owner`1[A] becomes Owner<A>, and the brackets of an array stay.
---@param text string
---@return string
local function in_angle_brackets(text)
  return (
    text:gsub("%b[]", function(part)
      return not part:find "^%[[,*]*%]$" and "<" .. in_angle_brackets(part:sub(2, -2)) .. ">" or nil
    end)
  )
end

---The runtime's name for a method, close to how pgolua writes it, and the same for all its tiers. From
---`instance int32 [Shop] Shop.Cart+Line::Price(class [Shop]Shop.Tax)[OptimizedTier1]` comes
---`Shop.Cart/Line::Price(Shop.Tax)`. Any other name stays as it is.
---@param name string
---@return string
function JitMap.plain_name(name)
  local start = #name <= LONGEST_NAME and name:match " %[[^][ ]+%] ()%S+::"
  local owner, member, parameters = name:match("^(%S-)::([^(]*)(%b())", start or #name + 1)
  if not owner then
    return name
  end
  parameters = parameters:gsub("class ", ""):gsub("valuetype ", ""):gsub("%[%a[%w_.-]*%]", ""):gsub(" ?mod%a+%b()", "")
  parameters = parameters:gsub(" /%* MT: 0x%x+ %*/", "") -- a stub's types have addresses, new in each run
  parameters = parameters:gsub("native uint", "nuint"):gsub("native int", "nint"):gsub("[%w_.]+", KEYWORDS)
  owner = in_angle_brackets(owner:gsub("%+", "/"):gsub("\\", ""):gsub("([[,])([%w_.]+)", function(before, type)
    return before .. (KEYWORDS[type] or type)
  end))
  return (("%s::%s%s"):format(owner, member, parameters):gsub("`%d+", ""))
end

---Of two lines for one address, the later stands. A line that is cut off, as by a crash, is passed over.
---@param path string
---@return pgolua.JitMap
function JitMap.read(path)
  local file <close>, problem = io.open(path, "rb")
  local self, stray = setmetatable({ starts = {}, sizes = {}, names = {} }, JitMap), nil
  for line, number in text_file.lines(file or error(problem, 0), path) do
    local digits, size, name = line:gsub("^%s*0[xX]", ""):match "^%s*(%x+)%s+(%x+)%s+(.*%S)"
    if digits then
      local start = tonumber(digits, 16)
      self.starts[#self.starts + 1] = not self.sizes[start] and start or nil
      self.sizes[start], self.names[start] = tonumber(size, 16), name
    elseif line:find "%S" then
      stray = stray or number
    end
  end
  if stray and not self.starts[1] then
    error(("%s:%d: not a perf map, in which a line has an address, a size and a name"):format(path, stray), 0)
  end
  table.sort(self.starts)
  return self
end

---@param address integer
---@return string? name
function JitMap:find(address)
  local starts, low, high = self.starts, 0, #self.starts
  while low < high do
    local middle = (low + high + 1) // 2
    if starts[middle] <= address then
      low = middle
    else
      high = middle - 1
    end
  end
  local start = starts[low]
  return start and math.ult(address - start, self.sizes[start]) and JitMap.plain_name(self.names[start]) or nil
end

return JitMap
