---@meta
-- luacheck: ignore 212 241
-- The types of size reports, as bindings/size.c and pgolua/report define them. Nothing runs this file.

---@class pgolua.core
local core = {}

---Whether a file is a single-file application: a native host with files bundled into it.
---@param path string
---@return boolean
function core.is_bundle(path) end

---@alias pgolua.SizeDepth "assembly"|"namespace"|"type"|"method"

---Bytes by what they hold. `bytes` is the sum of the other five.
---@class pgolua.Sizes
---@field bytes integer
---@field il integer method bodies, with their headers and exception regions
---@field metadata integer table rows, names, signatures and string literals
---@field resources integer managed and Win32
---@field native integer ReadyToRun code, and the whole of a native library or program
---@field other integer

---A file, or a piece of one. If it has children, it is their sum.
---@class pgolua.SizeNode: pgolua.Sizes
---@field name string a method's lacks its type; a part's is in brackets
---@field kind "assembly"|"file"|"namespace"|"type"|"method"|"resource"|"part"
---@field children? pgolua.SizeNode[] the largest first
---@field lacks_body? true of a method that has no IL of its own to run
---@field path? string of a file, within its folder or archive
---@field packed_bytes? integer what a file takes in its archive
---@field growth? pgolua.Sizes since the other build
---@field status? "added"|"removed" since the other build
---@field heat? {hot: integer, cold: integer, never: integer} the bytes of its methods, by the profile

---What `pgolua report` prints as JSON, and what a format gets.
---@class pgolua.SizeReport
---@field total_bytes integer the sum of the inputs' sizes, and of `assemblies`
---@field totals pgolua.SizeNode of everything; it has no children
---@field by pgolua.SizeDepth
---@field assemblies pgolua.SizeNode[] every file, the largest first
---@field budgets? {limit: string, path?: string, bytes: integer, allowed: integer, exceeded: boolean}[]

---@class pgolua.Program
local Program = {}

---Lists the files in a single-file bundle or a zip archive in the program, and unpacks them into memory.
---@param path string
---@param ships? boolean true by default
---@return {path: string, number: integer, packed_bytes: integer, offset?: integer}[] members `offset` unless compressed
function Program:add_archive(path, ships) end

---@param number integer as `add_archive` gave it
---@return string? contents nil for a file on disk
function Program:read_member(number) end

---Gives every byte of some files to one node, on all cores. A file that `open` refuses is one node, unless it is a
---composite image. A damaged method body is an error.
---@param numbers integer[] as `add` gave them
---@param depth? pgolua.SizeDepth how far down the trees go; "method" by default
---@return pgolua.SizeNode[] files each of the kind "file", with an empty name
---@return string[] problems why native code of an image could not be given to its methods
function Program:measure(numbers, depth) end
