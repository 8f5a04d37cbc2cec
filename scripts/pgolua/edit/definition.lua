-- A type or a member of a module that is being edited.
local View = require "pgolua.edit.view"
local assemble = require "pgolua.edit.assembler"
local constants = require "pgolua.edit.constants"
local declarations = require "pgolua.edit.declarations"
local flags = require "pgolua.edit.flags"
local members = require "pgolua.edit.members"
local signatures = require "pgolua.edit.signatures"
local spelling = require "pgolua.edit.spelling"
local syntax = require "pgolua.edit.syntax"
local types = require "pgolua.edit.types"

---`tostring` gives its name. A method that changes it returns it, so calls can be chained.
---@class pgolua.Definition
---@field kind "assembly"|pgolua.Kind
---@field token integer which saving may change
---@field package view pgolua.View
---@field private text? string the IL that it was last given
local Definition = {}
Definition.__index = Definition

local TABLE = View.TABLE
-- stylua: ignore
local KINDS = {
  [TABLE.Assembly] = "assembly", [TABLE.TypeDef] = "type", [TABLE.Field] = "field", [TABLE.MethodDef] = "method",
  [TABLE.Property] = "property", [TABLE.Event] = "event",
}

---@param view pgolua.View
---@param token integer
---@return pgolua.Definition
function Definition.of(view, token)
  local known = assert(view.editor).definitions
  known[token] = known[token] or setmetatable({ view = view, token = token, kind = KINDS[token >> 24] }, Definition)
  return known[token]
end

function Definition:__tostring()
  return self.kind == "assembly" and self.view.name or spelling.definition(self.view, self.token)
end

---@param self pgolua.Definition
---@param kinds string those that the caller's method suits
---@param text? any an argument that must be a string
---@return pgolua.View, integer
local function check(self, kinds, text)
  if getmetatable(self) ~= Definition then
    error("call this method with a colon, on a definition", 3)
  elseif not kinds:find(self.kind, 1, true) then
    error(("%s is not a %s"):format(self, kinds), 3)
  elseif self.view.tables:is_removed(self.token) then
    error(("%s was removed"):format(self), 3)
  elseif text ~= false and type(text) ~= "string" then
    error("a string was expected, not " .. type(text), 3)
  end
  return self.view, self.token
end

local ANY = "type, field, method, property or event"

---References to it in the program's modules change with it.
---@param name string of a top-level type, with its namespace
---@return pgolua.Definition
function Definition:rename(name)
  local view, token = check(self, ANY, name)
  local is_done, problem =
    pcall(require("pgolua.edit.renaming").rename, view, token, name ~= "" and name or error("the name is empty", 2))
  return is_done and self or error(("%s: %s"):format(self, problem), 0)
end

---A type takes its members and nested types with it. Saving fails while anything still uses it.
function Definition:remove()
  require("pgolua.edit.removal").remove(check(self, ANY, false))
end

---@param words string such as "public not sealed"; flags that it does not name stay
---@return pgolua.Definition
function Definition:set_flags(words)
  local view, token = check(self, "type, field or method", words)
  local row, list = view.tables:row(token), {}
  for word in words:lower():gmatch "[^%s,]+" do
    list[#list + 1] = word
  end
  local is_nested = self.kind == "type" and row.flags & flags.ACCESS >= flags.TYPE.NESTED_PUBLIC
  local kind = is_nested and "nested" or self.kind --[[@as any]]
  local bits = flags.apply(kind, flags.of_row(row), list)
  if self.kind ~= "type" and (bits ~ row.flags) & flags.MEMBER.STATIC ~= 0 then
    error(("%s: its uses depend on whether it is static, so that cannot change"):format(self), 2)
  end
  view.tables:set(token, row.impl_flags and flags.method_columns(bits) or { flags = bits })
  view.editor.methods_to_check[token] = self.kind == "method" or nil
  return self
end

---@param base string a type
---@return pgolua.Definition
function Definition:set_base(base)
  local view, token = check(self, "type", base)
  declarations.set_base(view, token, types.token(view, types.bind(syntax.type(base), types.scope(view, token))))
  return self
end

---@param interface string
---@return pgolua.Definition
function Definition:add_interface(interface)
  local view, token = check(self, "type", interface)
  local added = types.token(view, types.bind(syntax.type(interface), types.scope(view, token)))
  if declarations.is_interface(view, added) == false then
    error(interface .. " is not an interface", 2)
  end
  for _, link in ipairs(view.tables:tokens("InterfaceImpl", token)) do
    if view.tables:row(link).interface == added then
      return self
    end
  end
  view.tables:add("InterfaceImpl", { class = token, interface = added })
  return self
end

---@param declaration string such as "private sealed class Row"
---@return pgolua.Definition nested
function Definition:add_type(declaration)
  local view, token = check(self, "type", declaration)
  return Definition.of(view, declarations.type(view, declaration, token))
end

---@param declaration string such as "public static int Count"
---@param constant? pgolua.Value for a const
---@return pgolua.Definition field
function Definition:add_field(declaration, constant)
  local view, token = check(self, "type", declaration)
  local field = declarations.field(view, token, declaration, function(field)
    if constant ~= nil or view.tables:row(field).flags & flags.FIELD.LITERAL ~= 0 then
      Definition.of(view, field):set_constant(constant)
    end
  end)
  return Definition.of(view, field)
end

---@param declaration string such as "public static int Twice(int value)"
---@param il? string its body, which `set_body` may give later
---@return pgolua.Definition method
function Definition:add_method(declaration, il)
  local view, token = check(self, "type", declaration)
  check(self, "type", il or false)
  local method = Definition.of(view, declarations.method(view, token, declaration, il))
  method.text, view.editor.methods_to_check[method.token] = il, true
  return method
end

---Makes a property of the type's methods get_NAME and set_NAME, of which it must have one.
---@param name string
---@return pgolua.Definition property
function Definition:add_property(name)
  local view, token = check(self, "type", name)
  return Definition.of(view, declarations.property(view, token, name))
end

---@param view pgolua.View
---@param table_name string
---@param token integer
---@param row table
---@param flag integer
local function replace_child(view, table_name, token, row, flag)
  local old = view.tables:tokens(table_name, token)[1]
  view.tables:add(table_name, row)
  if old then
    view.tables:remove(old)
  end
  view.tables:set(token, { flags = view.tables:row(token).flags | flag })
end

---Compilers copy a const into the code that uses it, and those copies stay as they are.
---@param value pgolua.Value? an enum's may be a member's name
---@return pgolua.Definition
function Definition:set_constant(value)
  local view, token = check(self, "field", false)
  local row = constants.row(value, assert(view:signature(token).result)) --[[@as table]]
  row.parent = token
  replace_child(view, "Constant", token, row, flags.FIELD.HAS_DEFAULT)
  return self
end

---The bytes that a static field starts with, as compilers store array initializers.
---@param bytes string as many as the field's type holds
---@return pgolua.Definition
function Definition:set_data(bytes)
  local view, token = check(self, "field", bytes)
  local size = view.tables:row(token).flags & flags.MEMBER.STATIC ~= 0
    and constants.size_of(assert(view:signature(token).result))
  if size ~= #bytes then
    error(
      ("%s %s"):format(
        self,
        size and ("holds %d bytes, not %d"):format(size, #bytes) or "is not a static field of a known size"
      ),
      2
    )
  end
  replace_child(view, "FieldRVA", token, { field = token, data = bytes }, flags.FIELD.HAS_DATA)
  return self
end

---Raises, with the line at fault, if the body is not valid. The method then keeps the one it had.
---@param il string
---@return pgolua.Definition
function Definition:set_body(il)
  local view, token = check(self, "method", il)
  assemble(view, token, il)
  self.text, view.editor.methods_to_check[token] = il, true
  return self
end

---The body as text that `set_body` takes: what it was last given, or else what `inspect --il` prints.
---@return string?
function Definition:il()
  local view, token = check(self, "method", false)
  local method = not self.text and view.module and view.module:resolve(token) --[[@as pgolua.Method?]]
  if method and method.has_body then
    local listing = require "pgolua.report.listing"
    return table.concat(listing.lines { methods = listing.describe({ method }, { il = true }, view) }, "\n", 2) .. "\n"
  end
  return self.text
end

---@param constructor string such as "System.ObsoleteAttribute::.ctor(string)", or a type that has one for the arguments
---@param arguments? table the constructor's in order, and fields and properties by name. A type is its name
---@return pgolua.Definition
function Definition:add_attribute(constructor, arguments)
  local view, token = check(self, "assembly, " .. ANY, constructor)
  arguments = arguments or {}
  local written = syntax.reference(constructor)
  written = written.owner and written or { owner = written, name = ".ctor", count = #arguments }
  if written.name ~= ".ctor" then
    error(constructor .. " is not a constructor", 2)
  end
  local method = members.token(types.scope(view), written, "MethodDef")
  view.tables:add(
    "CustomAttribute",
    { parent = token, constructor = method, value = constants.attribute(view, method, arguments) }
  )
  return self
end

---@param attribute string the name of its type
---@return integer count of those that it had
function Definition:remove_attributes(attribute)
  local view, token = check(self, "assembly, " .. ANY, attribute)
  local key, count = signatures.key(syntax.type(attribute)), 0
  for _, use in ipairs(view.tables:tokens("CustomAttribute", token)) do
    local constructor = view.tables:row(use).constructor
    local owner = view.tables:parent(constructor) or members.owner_of(view, constructor)
    if owner and signatures.key(signatures.of_token(view, owner)) == key then
      view.tables:remove(use)
      count = count + 1
    end
  end
  return count
end

return Definition
