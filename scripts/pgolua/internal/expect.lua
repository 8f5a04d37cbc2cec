-- Checks the arguments of the functions that rules and scripts call.
local values = require "pgolua.internal.values"

local expect = {}

local ITEM_KINDS = { module = true, type = true, method = true, field = true, property = true, event = true }

---@param name string of the function
---@param value any
---@param ... string what it may be: Lua types, kinds of handle, "item" for any of those, or "nil"
function expect.one_of(name, value, ...)
  local kind = type(value) --[[@as string]]
  if kind == "userdata" and value ~= require("pgolua.core").null then
    kind = ITEM_KINDS[value.kind] and value.kind or "signature"
  end
  local wanted = {}
  for _, each in ipairs { ... } do
    if each == kind or each == "item" and ITEM_KINDS[kind] then
      return
    elseif each ~= "nil" then
      wanted[#wanted + 1] = (each:find "^[aeiou]" and "an " or "a ") .. each
    end
  end
  local given = type(value) == "userdata" and ("the %s %s"):format(kind, value) or values.show(value)
  error(("%s needs %s, not %s"):format(name, table.concat(wanted, " or "), given), 0)
end

---@param name string of the function
---@param options any a table, or nil
---@param ... string the keys that it may have
function expect.options(name, options, ...)
  expect.one_of(name, options, "table", "nil")
  local known = {}
  for _, key in ipairs { ... } do
    known[key] = true
  end
  for key in pairs(options or {}) do
    if not known[key] then
      error(("%s has no option %s; it has %s"):format(name, values.show(key), table.concat({ ... }, ", ")), 0)
    end
  end
end

return expect
