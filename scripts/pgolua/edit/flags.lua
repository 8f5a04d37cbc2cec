-- The flags of types, fields and methods (ECMA-335 II.23.1), and the words that declarations have for them.
local flags = {}

-- The mask of a member's access, and of a type's visibility.
flags.ACCESS = 7
-- stylua: ignore start
flags.TYPE = {
  INTERNAL = 0, PUBLIC = 1, NESTED_PUBLIC = 2, NESTED_PRIVATE = 3, NESTED_PROTECTED = 4, NESTED_INTERNAL = 5,
  NESTED_PRIVATE_PROTECTED = 6, NESTED_PROTECTED_INTERNAL = 7,
  SEQUENTIAL = 0x8, LAYOUT = 0x18, INTERFACE = 0x20, ABSTRACT = 0x80, SEALED = 0x100, SERIALIZABLE = 0x2000,
  BEFORE_FIELD_INIT = 0x100000,
}
flags.MEMBER = {
  PRIVATE = 1, PRIVATE_PROTECTED = 2, INTERNAL = 3, PROTECTED = 4, PROTECTED_INTERNAL = 5, PUBLIC = 6, STATIC = 0x10,
}
flags.FIELD = {
  INIT_ONLY = 0x20, LITERAL = 0x40, HAS_DATA = 0x100, SPECIAL_NAME = 0x200, RUNTIME_NAME = 0x400, HAS_DEFAULT = 0x8000,
}
flags.METHOD = {
  FINAL = 0x20, VIRTUAL = 0x40, HIDE_BY_SIGNATURE = 0x80, NEW_SLOT = 0x100, ABSTRACT = 0x400, SPECIAL_NAME = 0x800,
  RUNTIME_NAME = 0x1000, PINVOKE = 0x2000,
}
flags.IMPL = {
  CODE_TYPE = 3, RUNTIME = 3, NO_INLINING = 0x8, SYNCHRONIZED = 0x20, NO_OPTIMIZATION = 0x40,
  AGGRESSIVE_INLINING = 0x100, INTERNAL_CALL = 0x1000, ASYNC = 0x2000,
}
-- stylua: ignore end
-- In one number, a method's implementation flags lie above its others.
local IMPL_SHIFT = 16
local ACCESS, TYPE, MEMBER = flags.ACCESS, flags.TYPE, flags.MEMBER
local FIELD, METHOD, IMPL = flags.FIELD, flags.METHOD, flags.IMPL

-- Each is a value, then the mask that it replaces when that is wider.
local MEMBER_WORDS = {
  private = { MEMBER.PRIVATE, ACCESS },
  internal = { MEMBER.INTERNAL, ACCESS },
  protected = { MEMBER.PROTECTED, ACCESS },
  public = { MEMBER.PUBLIC, ACCESS },
  static = { MEMBER.STATIC },
}
local TYPE_WORDS = {
  internal = { TYPE.INTERNAL, ACCESS },
  public = { TYPE.PUBLIC, ACCESS },
  class = { 0, TYPE.INTERFACE },
  interface = { TYPE.INTERFACE | TYPE.ABSTRACT },
  struct = { TYPE.SEALED | TYPE.SEQUENTIAL },
  enum = { TYPE.SEALED },
  abstract = { TYPE.ABSTRACT },
  sealed = { TYPE.SEALED },
  static = { TYPE.ABSTRACT | TYPE.SEALED },
  sequential = { TYPE.SEQUENTIAL, TYPE.LAYOUT },
  serializable = { TYPE.SERIALIZABLE },
  beforefieldinit = { TYPE.BEFORE_FIELD_INIT },
}

local function extend(base, more)
  for word, bits in pairs(base) do
    more[word] = more[word] or bits
  end
  return more
end

local WORDS = {
  type = TYPE_WORDS,
  nested = extend(TYPE_WORDS, {
    public = { TYPE.NESTED_PUBLIC, ACCESS },
    private = { TYPE.NESTED_PRIVATE, ACCESS },
    protected = { TYPE.NESTED_PROTECTED, ACCESS },
    internal = { TYPE.NESTED_INTERNAL, ACCESS },
  }),
  field = extend(MEMBER_WORDS, {
    readonly = { FIELD.INIT_ONLY },
    const = { FIELD.LITERAL | MEMBER.STATIC },
    specialname = { FIELD.SPECIAL_NAME },
  }),
  method = extend(MEMBER_WORDS, {
    sealed = { METHOD.FINAL },
    override = { METHOD.VIRTUAL, METHOD.VIRTUAL | METHOD.NEW_SLOT },
    virtual = { METHOD.VIRTUAL | METHOD.NEW_SLOT },
    abstract = { METHOD.VIRTUAL | METHOD.NEW_SLOT | METHOD.ABSTRACT },
    specialname = { METHOD.SPECIAL_NAME },
    runtime = { IMPL.RUNTIME << IMPL_SHIFT },
    noinlining = { IMPL.NO_INLINING << IMPL_SHIFT },
    synchronized = { IMPL.SYNCHRONIZED << IMPL_SHIFT },
    nooptimization = { IMPL.NO_OPTIMIZATION << IMPL_SHIFT },
    async = { IMPL.ASYNC << IMPL_SHIFT },
    aggressiveinlining = { IMPL.AGGRESSIVE_INLINING << IMPL_SHIFT },
  }),
}

---@param row {flags: integer, impl_flags?: integer}
---@return integer
function flags.of_row(row)
  return row.flags | (row.impl_flags or 0) << IMPL_SHIFT
end

---@param bits integer
---@return {flags: integer, impl_flags: integer}
function flags.method_columns(bits)
  return { flags = bits & (1 << IMPL_SHIFT) - 1, impl_flags = bits >> IMPL_SHIFT }
end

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
    elseif bits and bits[2] == ACCESS then
      error(('name the new visibility, in the place of "not %s"'):format(word), 0)
    elseif bits then
      value = value & ~(word == "abstract" and kind == "method" and METHOD.ABSTRACT or bits[1])
    end
  end
  return value
end

return flags
