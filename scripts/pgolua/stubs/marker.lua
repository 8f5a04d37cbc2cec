---@meta
-- luacheck: ignore 212 241
-- The types of the marking pass, as bindings/marker*.c define it. Nothing runs this file.

---@class pgolua.FoldPass
local FoldPass = {}

---What is not to be done to a linked module, beyond the removal of unused members.
---@class pgolua.Disabled
---@field unreachable_bodies? boolean an instance method of a type that is never instantiated keeps its body
---@field unused_interfaces? boolean
---@field unused_type_checks? boolean
---@field override_removal? boolean
---@field before_field_init? boolean
---@field constants? boolean no constant is taken from its bodies

---@class pgolua.MarkOptions
---@field disabled? pgolua.Disabled for the modules that `set_module` is not called on
---@field strip_security? boolean
---@field keep_parameter_names? boolean else only where reflection can see the method
---@field keep_dependency_attributes? boolean
---@field used_attributes_only? boolean
---@field keep_operators? boolean user-defined ones, once expression trees are used
---@field is_cautious? boolean reflection gives sites and not warnings
---@field notes_unlikely? boolean what stays only for reflection on the runtime's types is to keep no native code
---@field records_reasons? boolean for chains and referrers
---@field records_implications? boolean for `retained`, and for those too

---Makes this fold pass a marking one. It should have `inline_constants`, and closes with the marker.
---@param options pgolua.MarkOptions
---@return pgolua.Marker
function FoldPass:marker(options) end

---Mark and sweep. It can be `<close>`.
---@class pgolua.Marker
local Marker = {}

---@alias pgolua.Action
---| "link" trimmed and rewritten, or deleted when nothing uses it
---| "copy" its bytes ship, so once it is used all of it is
---| "copyused" the same, but a facade is bypassed and deleted where linked modules can do without it

---@alias pgolua.RootMode
---| "entrypoint"
---| "visible" public and protected members; internal ones too, given InternalsVisibleTo
---| "library" and whatever else unknown callers may need
---| "all"

---Which members of a type are kept with it. "nested" is "all", for the types inside it too.
---@alias pgolua.Members "nothing"|"fields"|"methods"|"all"|"nested"

---Call it before the module's substitutions are given.
---@param module pgolua.Module one that ships
---@param action pgolua.Action
---@param disabled? pgolua.Disabled
function Marker:set_module(module, action, disabled) end

---Has unused fields stay as placeholders, here and in all that the module refers to, which its carried native code
---needs. Call it with `set_module`.
---@param module pgolua.Module one that ships
function Marker:keep_layouts(module) end

---@param module pgolua.Module
---@return pgolua.Action|"skip"
function Marker:action(module) end

---@param module pgolua.Module one that ships
---@param mode pgolua.RootMode
---@param cause integer above zero; `why` gives it back
---@return boolean rooted false for the entry point of a module that has none
function Marker:root(module, mode, cause) end

---Keeps an item as reflection may use it.
---@param item pgolua.Item
---@param members pgolua.Members?
---@param when (pgolua.Type|pgolua.Module)? only once this is kept
---@param cause integer
function Marker:keep(item, members, when, cause) end

---Keeps a type with the members that a [DynamicallyAccessedMembers] of those kinds would.
---@param type pgolua.Type
---@param members integer
---@param options {derived?: boolean, recursive?: boolean}
---@param cause integer
function Marker:keep_members(type, members, options, cause) end

---Keeps kinds of member, or those of one name, on every type that the program can get hold of.
---@param members integer
---@param name string?
---@param cause integer
function Marker:reach_members(members, name, cause) end

---Lets the program get hold of any type of its own that is kept.
function Marker:reach_kept_types() end

---Keeps a linked module whole, with all that its own bytes refer to.
---@param module pgolua.Module
---@param cause integer
function Marker:keep_module_whole(module, cause) end

---Has a cautious marker believe a module's suppressions and [RequiresUnreferencedCode].
---@param module pgolua.Module
function Marker:trust(module) end

---What a cautious marker gives in a warning's place.
---@class pgolua.UnprovedSite: pgolua.ReachSite
---@field code integer
---@field members integer the kinds that it needs, where that is known
---@field name? string of the one member that it looks up
---@field callee? pgolua.Item which requires unreferenced code

---@alias pgolua.Role
---| "essential"
---| "security"
---| "dependency"
---| "state_machine"
---| "type_map"
---| "serialization_callback"
---| "display_string"
---| "type_proxy"
---| "names_method"
---| "names_data_member"
---| "names_type"
---| "made_by_runtime"
---| "event_source"
---| "event_names"

---Says what marking is to make of a type or an attribute.
---@param namespace string
---@param name string
---@param role pgolua.Role
function Marker:set_role(namespace, name, role) end

---Has `events` tell each use of a method, or each instance of a generic type, in the bodies that are kept.
---@param item pgolua.Method|pgolua.Type
function Marker:watch_uses(item) end

---Has `events` tell when a type is kept.
---@param type pgolua.Type
---@param is_instantiated boolean
function Marker:watch_type(type, is_instantiated) end

---@class pgolua.UseEvent
---@field caller pgolua.Method
---@field offset? integer
---@field user? pgolua.Method the one that the caller was written in, if that is a lambda or a state machine
---@field target pgolua.Method|pgolua.Type
---@field is_call boolean and not a delegate or a handle
---@field class_arguments pgolua.Signature[]
---@field method_arguments pgolua.Signature[]

---@class pgolua.MarkEvents
---@field sites pgolua.UnprovedSite[]
---@field uses pgolua.UseEvent[]
---@field types {type: pgolua.Type, is_instantiated: boolean}[]
---@field open_demands {holder?: pgolua.Item, members: integer, cause: integer}[] places that may hold any type

---What is new, if the pass is waiting because it has come to rest.
---@return pgolua.MarkEvents?
function Marker:events() end

---@param module pgolua.Module
---@param token integer from the module's `forwarders`
---@param when (pgolua.Type|pgolua.Module)?
---@param cause integer
function Marker:keep_forwarder(module, token, when, cause) end

---A value, a list for an array, or {type = NAME} for a `typeof`.
---@alias pgolua.Argument pgolua.Value|table

---Makes the analysis see an attribute that no file holds.
---@param target pgolua.Item a module stands for its assembly
---@param parameter integer? 0 for a method's result, else from 1; nil for the target itself
---@param namespace string
---@param name string
---@param arguments pgolua.Argument[]
---@param named {name: string, value: pgolua.Argument, is_field?: boolean}[]
function Marker:add_attribute(target, parameter, namespace, name, arguments, named) end

---Leaves the uses of an attribute out of linked modules.
---@param definer pgolua.Module? nil for an attribute of that name in any module
---@param namespace string
---@param name string
---@param arguments pgolua.Argument[] only the uses whose own start with these
function Marker:remove_attribute(definer, namespace, name, arguments) end

---Marks until it needs something; when it is done, the plan is swept. Questions are answered through the fold pass.
---@return pgolua.Requests? requests nil when done
function Marker:mark() end

---For a module: whether its file ships.
---@param item pgolua.Item
---@return boolean
function Marker:is_kept(item) end

---@class pgolua.TrimWarning
---@field code integer 2026 for IL2026
---@field module pgolua.Module
---@field origin? pgolua.Item
---@field user? pgolua.Method the one that a lambda or a state machine was written in
---@field origin_name string as ILLink prints it
---@field offset? integer in the method's body before folding
---@field message string

---@return pgolua.TrimWarning[]
function Marker:warnings() end

---@class pgolua.Unresolved
---@field module pgolua.Module the one that refers to it
---@field user? string
---@field reference string
---@field assembly string
---@field assembly_is_missing boolean

---What kept code refers to, and no file defines.
---@return pgolua.Unresolved[]
function Marker:unresolved() end

---The native libraries that kept P/Invoke methods name.
---@return {module: pgolua.Module, name: string, token: integer}[]
function Marker:native_imports() end

---A step of a shortest chain from a root. Chains that start alike share their steps.
---@class pgolua.ChainStep
---@field name string
---@field module pgolua.Module
---@field item? pgolua.Item nil for a row that has no handle
---@field reason string how the step before keeps this one
---@field before? integer that step's number; nil at a root
---@field cause integer of the root

---The number of the step at which an item's chain ends; nil for an item that is not kept.
---@param item pgolua.Item
---@return integer?
function Marker:last_step(item) end

---@param number integer
---@return pgolua.ChainStep
function Marker:step(number) end

---The items that keep an item. For a type or an assembly, those outside it that use any of it.
---@param item pgolua.Item
---@param limit? integer
---@return pgolua.Item[] first
---@return integer count
function Marker:referrers(item, limit) end

---The types and members that the kept code of another assembly names. `module` is the item's own.
---@return {user: pgolua.Module, module: pgolua.Module, item?: pgolua.Item}[]
function Marker:foreign_uses() end

---@class pgolua.WrittenAssembly
---@field module pgolua.Module
---@field bytes integer in the output, with its symbols
---@field native_bytes? integer the part of those that is carried code
---@field is_rewritten? boolean
---@field package_number? integer from 1

---A file ships while any of the rows that are given for it stays.
---@class pgolua.DependentFile
---@field file integer a number of the caller's choice
---@field bytes integer
---@field module pgolua.Module
---@field token? integer by default the module's own row

---The bytes that would go with each method's body, each type and each assembly.
---@param assemblies pgolua.WrittenAssembly[]
---@param files pgolua.DependentFile[]
---@param conditions {cause: integer, item?: pgolua.Item}[] a cause with any holds only while one of them is used
---@return pgolua.Item[] items the one that retains the most first
---@return integer[] bytes for each of those
---@return integer[] package_bytes by the packages' numbers
function Marker:retained(assemblies, files, conditions) end

function Marker:close() end
