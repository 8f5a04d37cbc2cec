---@meta
-- luacheck: ignore 212 241
-- Questions across a program, as bindings/graph.c answers them. Nothing runs this file.

---@class pgolua.Method
local Method = {}

---The methods that name this one in their IL, in all the assemblies that ship: by a call or `newobj`, to make a
---delegate, or for an expression tree. Each comes once, with the offsets of those instructions. A virtual call names
---the base method, so also ask each of `base_methods` for its callers.
---@return fun(): pgolua.Method?, integer[]
function Method:callers() end

---The methods that this one's IL names, each once, with the offsets. One that does not resolve is left out.
---@return fun(): pgolua.Method?, integer[]
function Method:callees() end

---The methods that override or implement this one, however far down, in the assemblies that ship.
---@return fun(): pgolua.Method?
function Method:overrides() end

---The methods of base classes and interfaces that this one overrides or implements, the nearest first.
---@return fun(): pgolua.Method?
function Method:base_methods() end

---Its locals, exception regions and instructions, as `pgolua inspect --il` prints them.
---@return string? text nil for a method without a body
function Method:il() end

---@class pgolua.Field
local Field = {}

---The methods that load the field or take its address, in the assemblies that ship, each with the IL offsets.
---A `const` has none, since compilers copy its value.
---@return fun(): pgolua.Method?, integer[]
function Field:readers() end

---The methods that store to the field or take its address, in the assemblies that ship, each with the IL offsets.
---@return fun(): pgolua.Method?, integer[]
function Field:writers() end

---@class pgolua.Type
local Type = {}

---A class's subclasses, or the interfaces that extend an interface: however far down, in the assemblies that ship.
---@return fun(): pgolua.Type?
function Type:derived_types() end

---The classes and structs that have this interface, their own or by inheritance, in the assemblies that ship.
---@return fun(): pgolua.Type?
function Type:implementers() end
