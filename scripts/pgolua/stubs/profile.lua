---@meta
-- luacheck: ignore 212 241
-- The types of profiles, as bindings/profile*.c and pgolua/profile/init.lua define them. Nothing runs this file.

---@class pgolua.core
local core = {}

---An empty profile; also `pgo.profile.new`.
---@return pgolua.Profile
function core.new_profile() end

---Reads MIBC, IBC data or an assembly. `pgo.profile.open` reads traces too.
---@param path string
---@param contents? string read in place of the file; `path` then serves for messages
---@param jobs? integer
---@return pgolua.Profile
function core.read_profile(path, contents, jobs) end

---@class pgolua.OpenOptions: pgolua.TraceOptions
---@field program? pgolua.Program to resolve against, as for `copy`

---@class pgolua.Scenario
---@field name string
---@field mask integer one bit

---@class pgolua.ProfileTotals
---@field methods integer
---@field instrumented integer methods with counts or histograms
---@field unresolved integer methods whose `unresolved` is set
---@field stubs integer IBC entries for unboxing and instantiating stubs, which only IBC data keeps
---@field slots integer the same for vtable slots
---@field dropped integer IBC entries whose signatures were discarded

---Which methods ran, in which scenarios, and how much. It knows methods by name, and needs no assembly.
---`#profile` counts its entries. It can be `<close>`.
---@class pgolua.Profile
---@field format? "mibc"|"ibc"|"trace" of the file that it was read from
---@field partial boolean IBC's flag for compiling only what is listed; writable
---@field runs integer how many runs it sums up, or 0 if unknown; writable
---@field scenarios pgolua.Scenario[]
---@field config table<string, string> MIBC's; a copy
---@field totals pgolua.ProfileTotals
---@field notes string[] what was odd about its sources
---@operator len: integer
local Profile = {}

---In the order of their adding. Entries that are added during the loop are not visited.
---@return fun(): pgolua.Entry?
function Profile:entries() end

---A method's entry. A new one has the flag `CODE_READ`, a mask of all ones and no weight.
---A name, such as "Shop.Admin::Audit()", needs no assembly; it resolves to the shipping method that prints just so.
---@param method pgolua.Method|string
---@return pgolua.Entry
function Profile:add(method) end

---The entry for a method with no type arguments, or the first that has a name. To look up many, use `resolve`.
---@param method pgolua.Method|string
---@return pgolua.Entry?
function Profile:find(method) end

---Using the entry afterwards is an error.
---@param entry pgolua.Entry
function Profile:remove(entry) end

---The bit of a scenario, which takes the lowest free one if it is new. A 33rd is an error.
---@param name string
---@return integer mask
function Profile:scenario(name) end

---Sets a key of MIBC's config.
---@param key string
---@param value string
function Profile:configure(key, value) end

---Adds another profile to this one. Weights and counts add up, histograms are joined, masks are ORed, and the earlier
---order wins. With `scenario`, all of `other` belongs to that one; without, scenarios are matched by name.
---`program` is as for `copy`.
---@param other pgolua.Profile
---@param options? {scenario?: string, program?: pgolua.Program}
---@return pgolua.Profile self
function Profile:merge(other, options) end

---With a program, the copy names types after the assemblies that define them, past facades such as System.Runtime.
---Entries that had only a name or a token become full ones, and those that the program lacks are `unresolved`.
---@param program? pgolua.Program
---@return pgolua.Profile
function Profile:copy(program) end

---@class pgolua.Resolution
---@field methods table<pgolua.Entry, pgolua.Method> an instantiation gives its generic definition
---@field entries table<pgolua.Method, pgolua.Entry[]>
---@field unresolved pgolua.Entry[]

---Matches entries and methods, and changes neither.
---@param program pgolua.Program
---@return pgolua.Resolution
function Profile:resolve(program) end

---Only the `methods` of `resolve`.
---@param program pgolua.Program
---@return table<pgolua.Entry, pgolua.Method>
function Profile:locate(program) end

---@alias pgolua.ProfileFormat "mibc"|"ibc"|"assembly"

---@class pgolua.SaveOptions
---@field format? pgolua.ProfileFormat by default as the name ends: .mibc, .ibc, .dll or .exe
---@field module? pgolua.Module whose tokens IBC data uses; an "assembly" is a copy of it with that data
---@field program? pgolua.Program for MIBC, as for `copy`; by default the module's
---@field bare? boolean MIBC without its zip
---@field inputs? string[] files that must not be replaced
---@field jobs? integer

---Writes a file, whole or not at all.
---@param path string
---@param options? pgolua.SaveOptions
---@return string[] losses what the format has no place for
function Profile:save(path, options) end

---The same contents always give the same bytes.
---@param path string for messages
---@param member? string zips it under this name, by convention the file's own with ".dll" after it
---@param program? pgolua.Program as for `copy`
---@param jobs? integer
---@return string bytes
---@return string[] losses
function Profile:to_mibc(path, member, program, jobs) end

---@param path string for messages
---@param module? pgolua.Module without it, only methods with tokens are written, which must be those of one module
---@return string bytes
---@return string[] losses
function Profile:to_ibc(path, module) end

function Profile:close() end

---@class pgolua.Histogram
---@field kind "type"|"method"|"value"
---@field offset integer of the call
---@field count integer the runtime's counter, which is no count of calls
---@field samples (string|integer)[] names or values, with repeats
---@field unknown integer samples that have no name

---One method, or one instantiation, in a profile. It has one handle, which can be a table's key.
---@class pgolua.Entry
---@field name string as a method prints; an instantiation as in `Shop.Box<System.__Canon>::Put(!0)`
---@field key string opaque, and not to be stored: equal in any two profiles exactly when the method is
---@field assembly? string
---@field token? integer in that assembly, if known; an instantiation has none
---@field mvid? string of the build that the token is from
---@field is_instantiation boolean
---@field mask integer its scenarios' bits; writable
---@field flags integer IBC's method flags; writable
---@field weight number exclusive; writable
---@field order? integer 1 for the method that ran first; writable
---@field executed boolean it has `CODE_READ`, and not `RUN_NEVER`
---@field run_once boolean
---@field run_never boolean
---@field unresolved boolean the last program that it was copied or merged with lacks it
---@field il_size? integer of the body that was counted; writable
---@field callees {name: string, weight: integer, entry?: pgolua.Entry}[]
---@field blocks {offset: integer, count: integer}[]
---@field edges {offset: integer, target: integer, count: integer}[] between blocks' offsets; a return's target is 0
---@field histograms pgolua.Histogram[]
---@field profile pgolua.Profile
local Entry = {}

---Adds to a block's count.
---@param offset integer
---@param count integer
function Entry:add_block(offset, count) end

---Adds to an edge's count.
---@param offset integer
---@param target integer
---@param count integer
function Entry:add_edge(offset, target, count) end

---Adds to a callee's weight.
---@param callee pgolua.Entry|pgolua.Method|string
---@param weight integer
function Entry:add_callee(callee, weight) end

---@class pgolua.Module
---@field ibc? string the bytes of its IBC resource

---@class pgolua.Plan
local Plan = {}

---Sets a module's IBC resource, or with nil removes it. The data gets the new MVID; its tokens stay as they are.
---Without this call, writing a module brings the resource that it has up to date.
---@param module pgolua.Module
---@param data string?
function Plan:set_ibc(module, data) end
