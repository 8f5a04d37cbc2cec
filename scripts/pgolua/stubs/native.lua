---@meta
-- luacheck: ignore 212 241
-- Machine-code maps, and the compiled code that they describe. `pgolua.native` is the way in.
-- A query that the source cannot answer gives nil and "unknown".

---@class pgolua.core
local core = {}

---Also `native.builder`.
---@param method any
---@param records? pgolua.McFact[] all of them by default
---@return pgolua.McBuilder
function core.mcmap_builder(method, records) end

---The code of a ReadyToRun image. `native.of` also takes an assembly of a composite.
---@param module pgolua.Module
---@return pgolua.Code
function core.readytorun(module) end

---The code of a composite image, whose assemblies the program must list.
---@param program pgolua.Program
---@param path string
---@return pgolua.Code
function core.composite(program, path) end

---Opens a module's embedded PDB, or else the one at a path.
---@param module pgolua.Module
---@param pdb_path? string
---@return pgolua.Lines?
---@return string? problem nil when there is simply no PDB
function core.source_lines(module, pdb_path) end

---An open PDB. It can be `<close>`.
---@class pgolua.Lines
local Lines = {}

---@param method pgolua.Method
---@param il_offset integer
---@return string? file nil when the method has no lines
---@return integer line
---@return integer column
function Lines:find(method, il_offset) end

function Lines:close() end

---@alias pgolua.IlOffset integer|"none"|"prolog"|"epilog"|"unknown"
---@alias pgolua.McFact "il"|"inlining"|"calls"|"gc"

---A place that holds a reference: a register, or an offset in bytes from a base.
---@class pgolua.Slot
---@field register? integer as the processor numbers it
---@field base? "caller"|"stack"|"frame" the caller's stack pointer, this frame's, or the frame register
---@field offset? integer
---@field interior? boolean it may point into an object
---@field pinned? boolean

---@class pgolua.McSite
---@field method any
---@field il_offset pgolua.IlOffset

---@class pgolua.McEntry: pgolua.McSite
---@field offset integer in the code
---@field node integer|"unknown" 0 is the compiled method itself. When unknown, `method` is that method
---@field call "none"|"call"|"fallback"|"unknown" a fallback is the call made when an inlined body's guard fails
---@field gc_map? integer at a GC point; entries with the same live slots have the same number
---@field bytes? integer its packed size; only `entries` gives it

---@class pgolua.McSizes
---@field entries integer
---@field entry_bytes integer
---@field small {entries: integer, bytes: integer}
---@field medium {entries: integer, bytes: integer}
---@field large {entries: integer, bytes: integer}
---@field index_bytes integer the maps' headers, and what finds a body by address
---@field nodes integer of inline trees, with their roots
---@field tree_bytes integer
---@field gc_maps integer
---@field gc_bytes integer

---The map of one compiled body. It never changes, and outlives what made it.
---@class pgolua.McMap
---@field method any the compiled method
---@field code_size integer
---@field records table<pgolua.McFact, boolean>
---@field dump fun(self): string a line for each entry, for people
local McMap = {}

---The last entry at or before an offset. Look up a return address one byte back.
---@param offset integer
---@return pgolua.McEntry?
---@return "no entry"?
function McMap:find(offset) end

---The last entry at this very offset.
---@param offset integer
---@return pgolua.McEntry?
---@return "no entry"?
function McMap:find_exact(offset) end

---In order of offset.
---@return fun(): pgolua.McEntry?
function McMap:entries() end

---The innermost method at an offset.
---@param offset integer
---@return any
---@return ("no entry"|"unknown")?
function McMap:method_at(offset) end

---The innermost method and its IL offset, then each caller with the offset of its call.
---@param offset integer
---@return pgolua.McSite[]?
---@return ("no entry"|"unknown")?
function McMap:chain_at(offset) end

---The inline tree, by node. `il_offset` is that of the call in the parent, and parent 0 is the compiled method.
---@return {method: any, parent: integer, il_offset: pgolua.IlOffset}[]?
---@return "unknown"?
function McMap:nodes() end

---Whether the call at an IL offset was inlined, at any depth. Compiled methods also answer to their `definition`.
---@param caller any
---@param il_offset integer
---@param callee any
---@return boolean?
---@return "unknown"?
function McMap:was_inlined(caller, il_offset, callee) end

---The calls that were not inlined. Fallbacks are not among them.
---@return pgolua.McEntry[]?
---@return "unknown"?
function McMap:call_sites() end

---The live references at a GC point, which a call's return address is, or anywhere in fully interruptible code.
---@param offset integer
---@return pgolua.Slot[]?
---@return ("not a GC point"|"unknown")?
function McMap:live_at(offset) end

---The runs of fully interruptible code in which the same references are live.
---@return {offset: integer, size: integer, gc_map: integer}[]?
---@return "unknown"?
function McMap:spans() end

---@return pgolua.McSizes
function McMap:sizes() end

---Makes one map. A method is any value but nil. What a map cannot hold is an error, never cut short.
---@class pgolua.McBuilder
local McBuilder = {}

---Adds an inlined body.
---@param parent integer a node; 0 is the compiled method
---@param il_offset? pgolua.IlOffset of the call in the parent
---@param method any
---@return integer node
function McBuilder:inline(parent, il_offset, method) end

---@class pgolua.McNewEntry
---@field offset integer
---@field il_offset? pgolua.IlOffset unknown by default
---@field node? integer
---@field call? "none"|"call"|"fallback"
---@field live? pgolua.Slot[] makes it a GC point

---Entries may come in any order. Of those with equal offsets, lookups find the one added last.
---@param entry pgolua.McNewEntry
function McBuilder:add(entry) end

---From an offset up to the next span, the code is fully interruptible and these references are live.
---@param offset integer
---@param live? pgolua.Slot[] nil ends the interruptible code
function McBuilder:span(offset, live) end

---Packs the map, and closes the builder.
---@param code_size integer
---@return pgolua.McMap
function McBuilder:finish(code_size) end

function McBuilder:close() end

---A method as it was compiled: one instantiation, if it is generic. Each has one table, and `tostring` is its name.
---@class pgolua.CompiledMethod
---@field name string
---@field token? integer
---@field assembly? string
---@field definition? pgolua.Method nil when its assembly is not at hand

---@class pgolua.CompiledBody
---@field number integer from 1, in order of address
---@field address integer an RVA in an image
---@field size integer with its funclets
---@field cold_address? integer of a part that lies elsewhere, whose offsets go on from `size`
---@field cold_size? integer
---@field tier? string
---@field method pgolua.CompiledMethod

---@class pgolua.NativeImage
---@field major integer of the format: 9, 10, 16 or 26 for .NET 8 to 11
---@field minor integer
---@field flags integer
---@field machine "x64"|"arm64"
---@field os "windows"|"linux"|"osx"|"freebsd"|"netbsd"|"sunos"
---@field composite boolean
---@field modules pgolua.Module[] whose code it holds

---Compiled bodies, searched by address. A body's map is built when first needed. It can be `<close>`.
---@class pgolua.Code
---@field kind "readytorun"|"jit"
---@field path string
---@field program pgolua.Program
---@field image? pgolua.NativeImage of a ReadyToRun image
---@field count integer of bodies
---@field mapped integer how many bodies' maps have been built
---@field bodies fun(self): fun(): pgolua.CompiledBody?
local Code = {}

---@param number integer
---@return pgolua.CompiledBody
function Code:body(number) end

---@param number integer of a body
---@return pgolua.McMap
function Code:map(number) end

---Finds an address, and allocates nothing. Gives nil when no body holds it.
---@param address integer
---@return integer? number of the body
---@return integer offset in the body
---@return pgolua.IlOffset il_offset in the method of the node
---@return integer node
function Code:lookup(address) end

---Builds every map, and adds up their sizes.
---@return pgolua.McSizes
function Code:sizes() end

---A method's entry in a profile, with its type arguments; it is added if need be.
---@param profile pgolua.Profile
---@param method pgolua.CompiledMethod
---@return pgolua.Entry? entry nil when the method cannot be named
function Code:add_to_profile(profile, method) end

---An image's runtime functions for one body: its main code, which may be split, and its funclets.
---@param number integer
---@return {address: integer, size: integer, kind: "main"|"funclet"}[]
function Code:parts(number) end

---What an image says was inlined. The inliner is the compiled method, however deep the inlinee sat, and all
---instantiations are merged. A pair that is absent proves nothing. A side is nil when its assembly is not at hand.
---@return {inlinee?: pgolua.Method, inliner?: pgolua.Method}[]
function Code:inlining() end

---The counts and likely classes that crossgen2's --embed-pgo-data put in an image.
---@return pgolua.Profile
function Code:embedded_profile() end

---@class pgolua.NativeCensus
---@field runtime_functions integer
---@field bodies integer
---@field instantiations integer bodies in the table of generic instantiations
---@field funclets integer
---@field code_bytes integer
---@field bodies_with_bounds integer
---@field il_bounds integer
---@field prolog_bounds integer
---@field epilog_bounds integer
---@field unmapped_bounds integer

---Counts what an image stores.
---@return pgolua.NativeCensus
function Code:census() end

---Where a byte of an image's file is loaded.
---@param file_offset integer
---@return integer? rva
function Code:rva_of(file_offset) end

---@class pgolua.PerfMapHeader
---@field signature string 16 bytes
---@field os integer
---@field architecture integer
---@field abi integer
---@field stored_signature? string from the debug directory, if crossgen2 wrote a map
---@field stored_name? string

---What heads an image's perf map.
---@return pgolua.PerfMapHeader
function Code:perfmap_header() end

---A body's name as an image's perf map spells it.
---@param number integer
---@return string? name nil when it needs an assembly that is not at hand
function Code:perfmap_name(number) end

function Code:close() end
