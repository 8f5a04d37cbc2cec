---@meta
-- luacheck: ignore 212 241
-- The types of the abstract scanner, as bindings/scanner.c defines it. Nothing runs this file.

---@alias pgolua.PossibilityKind
---| "unknown"
---| "null"
---| "integer" also a bool, a char or an enum
---| "real"
---| "string"
---| "type" a `typeof`
---| "generic_parameter" the `typeof` of one
---| "method" a method's handle
---| "array" one that this method creates
---| "this"
---| "parameter" as this method got it, or as a callee left it in a `ref` or `out` parameter
---| "field"
---| "result" of a call or of `new`
---| "argument" only as an address
---| "local" only as an address

---One thing that a value may be.
---@class pgolua.Possibility
---@field kind pgolua.PossibilityKind
---@field value? integer|number|string|userdata of a constant; `pgolua.null` for null
---@field item? pgolua.Type|pgolua.Field|pgolua.Method the type, field or method; a parameter's method
---@field type? pgolua.Signature what a `typeof` names; else what the value is declared as, where that is known
---@field leads_to? "type"|"assembly" at a watched call: it is that of the value in `elements[1]`
---@field assembly? pgolua.Module at a watched call: the one that it is
---@field parameter_of? pgolua.Method at a watched call: the method whose callers give this parameter
---@field name? string of a generic parameter
---@field index? integer of a parameter, from 1
---@field offset? integer of the call that gave a result
---@field slot? integer of an argument or a local, as IL counts
---@field length? integer of an array, if known
---@field elements? pgolua.Possibility[][] of an array of known length: the first 32, with element 0 at index 1
---@field is_address? true it is a byref to that place
---@field is_handle? true the runtime handle of the type or method
---@field is_nullable? true `Nullable<>` of the type

---@class pgolua.Site
---@field kind "call"|"store"|"return"
---@field offset integer
---@field instruction pgolua.Instruction
---@field target? pgolua.Method|pgolua.Field what is called, or the field stored to; nil if it does not resolve
---@field place? pgolua.Possibility of a store: a field, or a parameter or result that is a byref
---@field operands pgolua.Possibility[][] a call's, with `this` first unless it is `new`; else the value, if any

---@class pgolua.Method
local Method = {}

---Each call, store and return that can be reached, in the order of the code. IL that is not valid is an error.
---@param offset? integer only those at this offset
---@return fun(): pgolua.Site?
function Method:scan(offset) end
