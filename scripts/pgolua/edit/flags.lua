-- The words for the flags of types, fields and methods (ECMA-335 II.23.1).
local flags = {}

-- Each is a value, then the mask that it replaces when that is wider.
local ACCESS = { private = { 1, 7 }, internal = { 3, 7 }, protected = { 4, 7 }, public = { 6, 7 }, static = { 0x10 } }
local TYPE = {
  internal = { 0, 7 },
  public = { 1, 7 },
  class = { 0, 0x20 },
  interface = { 0xA0 },
  struct = { 0x108 },
  enum = { 0x100 },
  abstract = { 0x80 },
  sealed = { 0x100 },
  static = { 0x180 },
  sequential = { 0x08, 0x18 },
  serializable = { 0x2000 },
  beforefieldinit = { 0x100000 },
}

local function extend(base, more)
  for word, bits in pairs(base) do
    more[word] = more[word] or bits
  end
  return more
end

-- A method's implementation flags lie above its others.
flags.IMPL_SHIFT = 16
local WORDS = {
  type = TYPE,
  nested = extend(TYPE, { public = { 2, 7 }, private = { 3, 7 }, protected = { 4, 7 }, internal = { 5, 7 } }),
  field = extend(ACCESS, { readonly = { 0x20 }, const = { 0x50 }, specialname = { 0x200 } }),
  method = extend(ACCESS, {
    sealed = { 0x20 },
    override = { 0x40, 0x140 },
    virtual = { 0x140 },
    abstract = { 0x540 },
    specialname = { 0x800 },
    runtime = { 3 << flags.IMPL_SHIFT },
    noinlining = { 0x08 << flags.IMPL_SHIFT },
    synchronized = { 0x20 << flags.IMPL_SHIFT },
    nooptimization = { 0x40 << flags.IMPL_SHIFT },
    aggressiveinlining = { 0x100 << flags.IMPL_SHIFT },
  }),
}

---@param kind string
---@param word string
local function refuse(kind, word)
  local known = {}
  for name in pairs(WORDS[kind]) do
    known[#known + 1] = name
  end
  table.sort(known)
  error(('"%s" is not one of the flags here: %s'):format(word, table.concat(known, ", ")), 0)
end

---@param kind "type"|"nested"|"field"|"method"
---@param value integer
---@param words string[] "not" clears the flag after it
---@return integer
function flags.apply(kind, value, words)
  for index, word in ipairs(words) do
    local bits = word ~= "not" and (WORDS[kind][word] or refuse(kind, word))
    if bits and words[index - 1] ~= "not" then
      value = value & ~(bits[2] or 0) | bits[1]
    elseif bits and bits[2] == 7 then
      error(('name the new visibility, in the place of "not %s"'):format(word), 0)
    elseif bits then
      value = value & ~(word == "abstract" and kind == "method" and 0x400 or bits[1])
    end
  end
  return value
end

return flags
