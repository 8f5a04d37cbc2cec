---@meta
-- luacheck: ignore 212 241
-- The rows of a module, as bindings/edit*.c define them. `pgolua.edit` is built on these. Nothing runs this file.

---@class pgolua.Program
local Program = {}

---A module's metadata tables, under an edit plan of their own.
---@param source pgolua.Module|string a module, or the file name of a new one with no rows
---@return pgolua.Tables
function Program:tables(source) end

---Tables have their names in ECMA-335 II.22, such as "TypeDef". A row is a Lua table with a key for each column:
---strings and blobs are strings, and a reference to another row is its token, or 0. Values are checked, but whether
---the rows make a valid module is not. It can be `<close>`.
---@class pgolua.Tables
---@field changed boolean
---@field entry_point? integer
local Tables = {}

---The rows that are not removed, in order.
---@param table_name string
---@param parent? integer only the rows that belong to this one, or that describe it
---@return integer[]
function Tables:tokens(table_name, parent) end

---@param token integer
---@return table<string, any>
function Tables:row(token) end

---The row that this one belongs to or describes: a method's type, or an attribute's target.
---@param token integer
---@return integer?
function Tables:parent(token) end

---@param table_name string
---@param row table<string, any> `data` holds the contents of a ManifestResource or a FieldRVA
---@param owner? integer for a field, method, parameter, property or event: the row whose list it joins
---@return integer token
function Tables:add(table_name, row, owner) end

---@param token integer
---@param cells table<string, any> those that change
function Tables:set(token, cells) end

---The rows that describe it go with it.
---@param token integer
function Tables:remove(token) end

---@param token integer
---@return boolean
function Tables:is_removed(token) end

---@param module pgolua.Module
---@return integer token of an AssemblyRef with the module's version and key
function Tables:import_assembly(module) end

---@param utf16 string
---@return integer token for `ldstr`
function Tables:add_string(utf16) end

---@param method integer
function Tables:set_entry_point(method) end

---@param method integer
---@return integer[]? catch_types one for each region, 0 where it catches none; nil when the method has no body
---@return string? locals their signature
function Tables:body(method) end

---Branch targets and the bounds of regions count instructions, from 0. A float is its bits.
---@class pgolua.BodySource
---@field instructions {code: integer, operand: integer|integer[]}[]
---@field regions table[] with the keys of `pgolua.Region`; `catch_type` is a token
---@field locals? string their signature
---@field init_locals? boolean

---Checks a body, and if it is valid gives it to the method, with each instruction in its shortest form.
---@param method integer
---@param body pgolua.BodySource
---@return {cause: string, instruction?: integer, region?: integer, depth: integer}? fault
function Tables:set_body(method, body) end

---The last four are set for an instruction.
---@class pgolua.Use
---@field user integer a row, or the method whose body it is
---@field target integer
---@field operand integer
---@field offset integer
---@field opcode string
---@field previous string the opcode before it

---Where some rows are used, directly or through references and signatures.
---@param targets integer[]
---@return pgolua.Use[]
function Tables:uses(targets) end

---Replaces an instruction that has a token with one of the same size. The method keeps its lines in the PDB.
---@param method integer
---@param replacement {offset: integer, code: integer, operand: integer}
function Tables:replace_use(method, replacement) end

---@class pgolua.Emitted
---@field image string
---@field pdb? string unless there is none, or it is embedded
---@field native_size integer the ReadyToRun code and data that went
---@field warning? string why symbols were dropped

---The bytes of the edited module.
---@param pdb_path? string
---@return pgolua.Emitted
function Tables:emit(pdb_path) end

---Makes the edits part of the module in memory, so that every later plan has them. They may only replace bodies and
---add references, and the program must have no plan yet. It closes all of the module's tables, these too.
function Tables:apply() end

function Tables:close() end
