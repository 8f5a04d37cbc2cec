---@meta pgolua.core
-- luacheck: ignore 212 241
-- The types of programs, modules, plans and JSON. Editors and the type check read this folder; nothing runs it.
-- Fields are read-only. A row has one handle, so handles compare with == and serve as table keys.
-- A handle keeps its program alive, and using it after the program was closed is an error.

local core = {}

---@type string
core.version = ""

---.NET's and JSON's null. Lua's nil means unknown or absent.
---@class pgolua.Null
core.null = {}

---Each class's table of methods, by the name in its `kind`. A script may add to them.
---@type table<string, table<string, function>>
core.classes = {}

---@alias pgolua.Kind "type"|"field"|"method"|"property"|"event"
---@alias pgolua.Member pgolua.Field|pgolua.Method|pgolua.Property|pgolua.Event
---@alias pgolua.Visibility "public"|"protected internal"|"protected"|"internal"|"private protected"|"private"
---An exact name, or literal pieces with any run of characters between each two.
---@alias pgolua.Pattern string|string[]

---An empty program.
---@param jobs? integer threads; one for each core by default
---@return pgolua.Program
function core.program(jobs) end

---An iterator over a list.
---@generic T
---@param list T[]
---@return fun(): T?
function core.iterate(list) end

---What one of the API's iterators has yet to give; nil for any other value. The iterator stays where it is.
---@param value any
---@return any[]?
function core.items_left(value) end

---What pgolua was built for, in the words of a runtime identifier.
---@type "linux"|"win"|"osx"
core.system = "linux"
---@type string
core.architecture = "x64"

---The absolute path, with no links in it.
---@param path string
---@return string? path
---@return string? problem
function core.real_path(path) end

---A monotonic clock.
---@return number
function core.seconds() end

---The most memory that the process has held, in bytes.
---@return integer
function core.peak_memory() end

---Counts the metadata calls of the programs that are opened from now on.
---@return boolean counts false in a build that has no counters
function core.start_counting() end

---Every counted call, or nil when counting has not been started.
---@return pgolua.CallStats[]?
function core.counts() end

---A stock command or rule set, by its path or its bare name.
---@param name string
---@return function? chunk
function core.stock(name) end

---The paths of the stock files in a folder, sorted.
---@param folder string with a last slash
---@return string[]
function core.stock_files(folder) end

---Every IL instruction, by its name: the code of its general form, its kind of operand, and the operand that a form
---such as `ldloc.2` implies.
---@return table<string, {code: integer, operand: string, implied: integer}>
function core.opcodes() end

-- Programs

---Assembly files that resolve against each other. It can be `<close>`.
---@class pgolua.Program
---@field jobs integer
---@field types fun(self, selector?: string): fun(): pgolua.Type? those that match the selector, or all
---@field fields fun(self, selector?: string): fun(): pgolua.Field? those that match the selector, or all
---@field methods fun(self, selector?: string): fun(): pgolua.Method? those that match the selector, or all
---@field properties fun(self, selector?: string): fun(): pgolua.Property? those that match the selector, or all
---@field events fun(self, selector?: string): fun(): pgolua.Event? those that match the selector, or all
local Program = {}

---Lists a file without opening it. A program that has a plan takes no more.
---@param path string
---@param name? string what references call it, in any letter case; the first file with a name keeps it
---@param ships? boolean it is part of the output, not only resolved against
---@return integer number
function Program:add(path, name, ships) end

---Whether a listed file has this name.
---@param name string
---@return boolean
function Program:has(name) end

---@param number integer as `add` gave it
---@return pgolua.Module? module
---@return string? problem
---@return boolean? is_native the file is no assembly at all, as opposed to a damaged one
function Program:open(number) end

---Opens every shipping file on all cores, after which `open` is immediate.
function Program:open_shipping() end

---The shipping files that open, in the order in which they were listed.
---@return fun(): pgolua.Module?
function Program:modules() end

---Opens the files that are only resolved against.
---@return fun(): pgolua.Module?
function Program:references() end

---Runs a task for each number up to a count, in copies of the process, so that nothing which it changes lasts. A task
---that fails has no result, and none has with one job or on Windows: the caller must then run it.
---@param count integer
---@param task fun(number: integer): integer, integer
---@return table<integer, [integer, integer]> results
function Program:share(count, task) end

---As `module:search` on each shipping module in turn, but through an index.
---@param kind pgolua.Kind
---@param assembly? pgolua.Pattern in lower case
---@param type? pgolua.Pattern
---@param member? pgolua.Pattern
---@param in_references? boolean search those instead
---@return any[]
function Program:search(kind, assembly, type, member, in_references) end

---@param name string
---@return pgolua.Module?
function Program:find_module(name) end

---@class pgolua.Census
---@field types integer
---@field methods integer
---@field bodies integer
---@field il_bytes integer
---@field instructions integer
---@field regions integer
---@field blocks integer
---@field invalid_bodies? integer those whose control flow is invalid, which count only in `bodies`

---Decodes every body and builds every flow graph, on all cores. A damaged body is an error.
---@param modules pgolua.Module[]
---@return pgolua.Census[]
function Program:census(modules) end

---@return pgolua.Plan
function Program:plan() end

---Frees the program, its modules and its plans.
function Program:close() end

-- Modules, types and members

---`tostring` gives a module's name, and for the others a selector that names the item.
---@class pgolua.Item
---@field kind "module"|pgolua.Kind
---@field name string
---@field token integer
---@field module pgolua.Module
---@field program pgolua.Program
---@field declaring_type? pgolua.Type
---@field generic_parameters string[]
---@field visibility? pgolua.Visibility as declared; a property's or an event's is its widest accessor's
---@field is_visible? boolean any other assembly can use it: it and the types around it are public or protected
local Item = {}

---@class pgolua.Attribute
---@field full_name string of its type
---@field token integer
---@field owner? pgolua.Item nil on a parameter or another row that has no handle
---@field arguments? any[] nil if they cannot be decoded. A type is its name, and an enum its number
---@field named? table<string, any>

---A module gives those of its assembly too.
---@param full_name? string only attributes of this type
---@return fun(): pgolua.Attribute?
function Item:attributes(full_name) end

---@class pgolua.Resource
---@field name string
---@field token integer

---A type that an assembly names, and another defines.
---@class pgolua.Forwarder
---@field full_name string
---@field token integer

---One assembly file. It can be `<close>`, which closes its whole program.
---@class pgolua.Module: pgolua.Item
---@field path string
---@field size integer of the file
---@field ships boolean
---@field version string
---@field culture string
---@field is_signed boolean
---@field is_ready_to_run boolean
---@field native_obstacle? string why none of its native code can be carried through a trim
---@field composite? string the name of the composite image that holds its native code
---@field pdb_path? string as the compiler recorded it
---@field embeds_pdb boolean
---@field obstacle? string why it cannot be rewritten
---@field entry_point? pgolua.Method
---@field references {name: string, version: string}[]
---@field resources pgolua.Resource[]
---@field forwarders pgolua.Forwarder[]
---@field is_assembly boolean false for a netmodule
---@field linked_files string[] the names of its assembly's other files: netmodules and linked resources
---@field types fun(self, selector?: string): fun(): pgolua.Type? those that match the selector, or all
---@field fields fun(self, selector?: string): fun(): pgolua.Field? those that match the selector, or all
---@field methods fun(self, selector?: string): fun(): pgolua.Method? those that match the selector, or all
---@field properties fun(self, selector?: string): fun(): pgolua.Property? those that match the selector, or all
---@field events fun(self, selector?: string): fun(): pgolua.Event? those that match the selector, or all
local Module = {}

---Finds by name, in the engine. Types go by `full_name`; a missing pattern matches all.
---@param kind pgolua.Kind
---@param type? pgolua.Pattern
---@param member? pgolua.Pattern
---@return any[]
function Module:search(kind, type, member) end

---Its types that have one of some others among their bases and interfaces, however far up.
---@param ancestors pgolua.Type[]
---@return pgolua.Type[]
function Module:descendants(ancestors) end

---The definition that a token stands for, in whichever assembly; nil when it does not resolve.
---@param token integer
---@return pgolua.Item?
function Module:resolve(token) end

---@param token integer
---@return string? contents nil for a resource that is not embedded
function Module:read_resource(token) end

---The string literals of all its code, as the #US heap stores them: each is a length, UTF-16 text and one more byte.
---@return string heap empty for a module that has none
function Module:read_literals() end

---Gives it an `obstacle`, so that no pass changes it or takes constants from it. Call it before any plan is made.
---@param reason string
function Module:freeze(reason) end

---Every use in the module of one attribute.
---@param namespace string
---@param name string
---@return fun(): pgolua.Attribute?
function Module:attribute_uses(namespace, name) end

---Where in the source some places of its methods lie. A place that the symbols do not have gives an empty table.
---@param places {method: pgolua.Method, offset?: integer}[]
---@param pdb_path? string for a module that embeds no symbols
---@return {file?: string, line?: integer, column?: integer}[] places each is a `pgolua.Statement` too
function Module:locate(places, pdb_path) end

---Closes the module's program.
function Module:close() end

---Its iterators take the part of a selector after "::".
---@class pgolua.Type: pgolua.Item
---@field namespace string
---@field full_name string as metadata has it: Ns.List`1/Enumerator
---@field flags integer
---@field is_public boolean
---@field is_interface boolean
---@field is_abstract boolean
---@field is_sealed boolean
---@field is_enum boolean
---@field is_value_type boolean
---@field base? pgolua.Signature
---@field interfaces pgolua.Signature[]
---@field fields fun(self, selector?: string): fun(): pgolua.Field? those that match the selector, or all
---@field methods fun(self, selector?: string): fun(): pgolua.Method? those that match the selector, or all
---@field properties fun(self, selector?: string): fun(): pgolua.Property? those that match the selector, or all
---@field events fun(self, selector?: string): fun(): pgolua.Event? those that match the selector, or all
local Type = {}

---@return fun(): pgolua.Type?
function Type:nested_types() end

---@param kind pgolua.Kind of member
---@param name? pgolua.Pattern
---@return any[]
function Type:search(kind, name) end

---@class pgolua.Field: pgolua.Item
---@field type pgolua.Signature
---@field flags integer
---@field is_public boolean
---@field is_static boolean
---@field is_readonly boolean
---@field is_const boolean
---@field value? pgolua.Value of a const. A ulong keeps its bits, so the largest are negative

---@class pgolua.Parameter
---@field type pgolua.Signature
---@field name? string
---@field is_out? boolean

---What `[DllImport]` says. For `[LibraryImport]`, it is on the inner method that is generated, if any.
---@class pgolua.PInvoke
---@field library string
---@field entry_point string
---@field calling_convention? "winapi"|"cdecl"|"stdcall"|"thiscall"|"fastcall"
---@field char_set "none"|"ansi"|"unicode"|"auto"
---@field sets_last_error boolean
---@field exact_spelling boolean

---Reading a damaged body is an error. A method without one has no blocks and no instructions.
---@class pgolua.Method: pgolua.Item
---@field type pgolua.Signature what it returns
---@field parameters pgolua.Parameter[] without `this`
---@field flags integer
---@field impl_flags integer
---@field is_public boolean
---@field is_static boolean
---@field is_virtual boolean
---@field is_abstract boolean
---@field association? pgolua.Property|pgolua.Event what it is an accessor of
---@field pinvoke? pgolua.PInvoke the native function that it stands for
---@field has_body boolean
---@field body? pgolua.Body
---@field invalid_il? string what is wrong with its control flow, in which case reading `body` is an error
---@field blocks fun(self): fun(): pgolua.Block?
---@field instructions fun(self): fun(): pgolua.Instruction?
---@field block_at fun(self, offset: integer): pgolua.Block?

---@class pgolua.Property: pgolua.Item
---@field type pgolua.Signature
---@field parameters pgolua.Parameter[]
---@field getter? pgolua.Method
---@field setter? pgolua.Method

---@class pgolua.Event: pgolua.Item
---@field type pgolua.Signature
---@field adder? pgolua.Method
---@field remover? pgolua.Method

---A type as a signature uses it. Two are == when they mean the same type.
---@class pgolua.Signature
---@field name string as selectors spell it: System.Collections.Generic.List<int>[]
---@field kind "primitive"|"class"|"struct"|"instance"|"array"|"pointer"|"byref"|"parameter"|"function"|"malformed"
---@field storage string a primitive's keyword, or that of an enum's underlying type; else a kind other than "instance"
---@field full_name? string of the named type, or of a generic parameter
---@field definition? pgolua.Type nil when it does not resolve
---@field element? pgolua.Signature of an array, a pointer or a byref
---@field rank? integer of an array that is not a plain T[]
---@field arguments pgolua.Signature[] of an instance; of a function, its result and then its parameters
---@field owner? pgolua.Method|pgolua.Type of a generic parameter
---@field position? integer of a generic parameter among its owner's, from 1
---@field modifiers {required: boolean, full_name: string}[]

-- Bodies

---Ends are exclusive.
---@class pgolua.Region
---@field kind "catch"|"filter"|"finally"|"fault"
---@field try_start integer
---@field try_end integer
---@field handler_start integer
---@field handler_end integer
---@field filter_start? integer
---@field catch_type? pgolua.Signature

---@class pgolua.Body
---@field size integer bytes of IL
---@field max_stack integer
---@field init_locals boolean
---@field locals pgolua.Signature[] slot 0 is at index 1
---@field regions pgolua.Region[]
---@field blocks fun(self): fun(): pgolua.Block?
---@field instructions fun(self): fun(): pgolua.Instruction?
---@field block_at fun(self, offset: integer): pgolua.Block? the block that holds an offset

---Edges are those of ordinary control flow: a handler has no predecessor, and `leave` leads to its target.
---@class pgolua.Block
---@field method pgolua.Method
---@field index integer from 1
---@field offset integer
---@field size integer
---@field first pgolua.Instruction
---@field last pgolua.Instruction
---@field successors pgolua.Block[] the block that follows comes first
---@field predecessors pgolua.Block[]
---@field instructions fun(self): fun(): pgolua.Instruction?

---The operand is a number, a slot, a target's offset, a list of those for `switch`, a string, a signature for a type,
---or the method or field referred to. It is nil when there is none, or when it does not resolve.
---@class pgolua.Instruction
---@field method pgolua.Method
---@field block pgolua.Block
---@field offset integer
---@field size integer
---@field opcode string as written: "ldloc.2"
---@field operation string the general form: "ldloc"
---@field operand any
---@field operand_text? string
---@field token? integer

---Each instruction as a table with `offset`, `opcode` and any `operand` as text.
---@param body pgolua.Body
---@param metatable table for each
---@param spell fun(token: integer): string|false gives the text of a type or a member; false for its plain name
---@param shadowed? integer[] as `spelling.shadowed` gives them. With these, `spell` is asked only about what is unusual
---@return table[]
function core.list_instructions(body, metatable, spell, shadowed) end

---The types of a body's locals as IL text; nil if one is unusual.
---@param body pgolua.Body
---@param shadowed? integer[]
---@return string[]?
function core.list_locals(body, shadowed) end

---Each block as a table with `offset`, `size`, and the offsets of its `successors` and `predecessors`.
---@param body pgolua.Body
---@param metatable table for each
---@return table[]
function core.list_blocks(body, metatable) end

-- Rewriting

---Edits that lie over a program's modules, which it never changes. It can be `<close>`.
---@class pgolua.Plan
local Plan = {}

---@param module pgolua.Module
---@return boolean
function Plan:changes(module) end

---Forgets every edit of a module, once the pass is done.
---@param module pgolua.Module
function Plan:discard(module) end

---The offsets of a method's instructions that went with their blocks; nil if its whole body was replaced.
---@param method pgolua.Method
---@return integer[]?
function Plan:dead_offsets(method) end

---@param module pgolua.Module
---@param token integer
function Plan:remove_resource(module, token) end

---@param module pgolua.Module
---@param token integer of one use
function Plan:remove_attribute(module, token) end

---The images that must lose their native code when these modules are rewritten, each with the module that forces it.
---@param rewritten pgolua.Module[]
---@return table<pgolua.Module, pgolua.Module>
function Plan:spread_native_loss(rewritten) end

---@class pgolua.Output
---@field target? string its folder must exist, and the file must not. Without it, a module is only measured
---@field module? pgolua.Module to write from the plan
---@field source? string or a file to copy
---@field pdb_source? string
---@field pdb_target? string
---@field drop_symbols? boolean
---@field replaces? string if this file has the same bytes and mode already, the target is not written
---@field pdb_replaces? string

---@class pgolua.OutputResult
---@field size integer
---@field hash? string of the bytes, if there is a target
---@field is_unchanged boolean the same as the file that it replaces
---@field pdb_size integer
---@field pdb_hash? string
---@field pdb_is_unchanged boolean
---@field native_size integer the bytes of ReadyToRun code and data that went
---@field carried_size integer and that stay
---@field bodies table<string, integer> how many compiled bodies were `kept`, and how many went for each reason
---@field native_obstacle? string why no native code could be carried
---@field warning? string

---From now on `write` carries the ReadyToRun code that is still sound. Call it once the plan is complete.
---@param profile? pgolua.Profile
---@param entries? pgolua.Entry[] with a profile: the only methods that keep code, in the order of its layout
---@return string? obstacle why no image can keep any
function Plan:carry_native(profile, entries) end

---Writes on all cores. A file gets the mode of its source. An error leaves some of the files written.
---@param outputs pgolua.Output[]
---@return pgolua.OutputResult[]
function Plan:write(outputs) end

---@class pgolua.FoldOptions
---@field infer? boolean take constants from method bodies, not only from substitutions
---@field inline_constants? boolean replace every call whose result is known

---A plan has one fold pass at a time.
---@param options pgolua.FoldOptions
---@return pgolua.FoldPass
function Plan:fold_pass(options) end

function Plan:close() end

---The folding pass. It can be `<close>`.
---@class pgolua.FoldPass
local FoldPass = {}

---@alias pgolua.Substitution
---| "value" a method returns the value
---| "default" a method returns zero, null, `default` or nothing
---| "throw" a method throws NotSupportedException
---| "ask" a method keeps its body, and each call of it becomes a question
---| "remove" each call of a method becomes the question whether it goes; the method may have another substitution too
---| "tag" a getter of a struct keeps its body, and a question gets the value, a number, in place of the struct
---| "assumed" branches assume that a field has the value
---| "initialized" and the static constructor gives it the value
---| "held" and so does every other store

---The first substitution of a member stands. Check the value with `pgolua.values` first.
---@param member pgolua.Method|pgolua.Field
---@param how pgolua.Substitution
---@param value pgolua.Value?
---@param cause integer above zero; it comes back in questions and reports
---@return true? taken
---@return string? reason
function FoldPass:substitute(member, how, value, cause) end

---What a method does, where it is not nothing.
---@class pgolua.Declaration
---@field on_first? boolean it writes to what its first operand refers to
---@field formatting? boolean it calls ToString on its operands
---@field traps? boolean it throws for some arguments
---@field checks? boolean and a program may call it for that
---@field gives_first? boolean its result is its first operand

---Stands for a method's body and its overrides, when only a removed call needs its result. The first one given stands.
---@param method pgolua.Method
---@param declaration pgolua.Declaration
function FoldPass:declare(method, declaration) end

---@class pgolua.Question
---@field method pgolua.Method
---@field caller pgolua.Method
---@field offset integer
---@field is_removal boolean
---@field type? pgolua.Signature of the answer, unless it is a removal
---@field type_arguments pgolua.Signature[]
---@field cause integer
---@field count integer of arguments, without `this`
---@field arguments table<integer, pgolua.Value> nil for those that are not constant

---@class pgolua.Requests
---@field modules pgolua.Module[] just reached: give their substitutions before the pass resumes
---@field questions pgolua.Question[]

---Folds every shipping method, until it needs something or is done.
---@return pgolua.Requests? requests nil when done
function FoldPass:fold() end

---A question that gets no answer leaves its calls alone.
---@param number integer the question's place in the last requests
---@param value pgolua.Value
---@return boolean fits
function FoldPass:answer(number, value) end

---The offsets of the source statement that holds a call, as `Module:locate` gives them.
---@class pgolua.Statement
---@field start integer
---@field finish integer
---@field has_hidden_part boolean
---@field loses_effects? boolean

---@param number integer
---@param statement? pgolua.Statement
function FoldPass:remove_call(number, statement) end

---@param number integer
---@param reason? string for the call's note; with none, it gets no note
function FoldPass:decline(number, reason) end

---One for each method and each cause that changed it. The sizes are in the method's first entry.
---@class pgolua.Change
---@field method pgolua.Method
---@field cause integer 0 for the program's own constants
---@field replaced boolean
---@field branches integer
---@field blocks integer
---@field calls integer
---@field old_size integer
---@field new_size integer

---Has `changes` list a method that `Tables:apply` edited before the pass.
---@param method pgolua.Method
---@param cause integer
function FoldPass:report_edit(method, cause) end

---Once the pass is done: empties the lambdas, local functions and state machines that a method's type no longer uses.
---@param changed pgolua.Method
function FoldPass:empty_orphans(changed) end

---@return pgolua.Change[]
function FoldPass:changes() end

---@class pgolua.FoldNote
---@field kind "call_left"|"effect_kept"|"method_kept"
---@field method pgolua.Method
---@field offset integer
---@field cause integer
---@field reason? string

---@return pgolua.FoldNote[]
function FoldPass:notes() end

---The calls in a module that follow their rules only if the calls themselves change.
---@param module pgolua.Module
---@return pgolua.FoldNote[]
function FoldPass:ruled_calls(module) end

function FoldPass:close() end

-- JSON

---Reads and writes JSON, in which `pgo.null` is null.
core.json = {}

---Objects remember the order of their keys. Comments are allowed.
---@param text string
---@return any value
---@return string? problem
---@return integer? position
function core.json.decode(text) end

---A table with string keys is an object, and any other an array. Keys with no remembered order are sorted.
---@param value any
---@return string
function core.json.encode(value) end

---Marks a table as an object, even when it is empty.
---@param fields? table
---@param keys? string[] those that come first, in order
---@return table
function core.json.object(fields, keys) end

return core
