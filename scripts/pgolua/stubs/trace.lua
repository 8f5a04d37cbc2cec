---@meta
-- luacheck: ignore 212 241
-- Traces, as bindings/trace.c defines them. `pgolua.trace` opens one together with its assemblies.

---@class pgolua.core
local core = {}

---Reads a .nettrace file's modules, methods and code. Damage is an error; a file that was cut off is not.
---@param program pgolua.Program in which its modules will be opened
---@param path string
---@return pgolua.Trace
function core.trace(program, path) end

---Runs a command, with no shell, and waits for it. Until it ends, signals that would end this process go to it.
---@param command string[] the first is looked for on PATH
---@param variables string[] each as NAME=VALUE; they are added to this process's own
---@param output? boolean|string true sends its standard output to our standard error; a path takes both streams
---@return ("exit"|"signal")? how nil if it could not be started
---@return integer|string code the exit code, the signal's number, or the problem
function core.spawn(command, variables, output) end

---@class pgolua.TracedModule
---@field path string on the traced machine; a bare name for an assembly that was loaded from memory
---@field dynamic boolean it was emitted at run time
---@field reused boolean it was unloaded and another module took its id, so nothing in it resolves

---@class pgolua.EventCount
---@field provider string
---@field id integer
---@field version integer
---@field count integer

---What became of a trace's methods and samples.
---@class pgolua.TraceTally
---@field methods integer that ran, and are in the profile
---@field labelled integer of those, the ones that do not resolve and are kept under the runtime's name for them
---@field generalized integer instantiations listed under their definitions, for want of their type arguments
---@field nameless integer left out: they do not resolve, and the trace does not name them
---@field dynamic integer left out: dynamic methods and the runtime's stubs
---@field counted integer methods with instrumentation data
---@field samples integer that gave weight
---@field idle_samples integer of threads that were waiting or in native code
---@field unknown_samples integer in code that is not in the profile

---A .nettrace file, which stays open until this or its program is closed. It can be `<close>`.
---@class pgolua.Trace
---@field path string
---@field program pgolua.Program
---@field process integer its id
---@field other_processes integer how many more .NET processes the file holds, whose events are not read
---@field started integer when tracing began, in ticks of that machine's clock
---@field runtime? integer the major version of .NET
---@field cut boolean the file stops early, as when its process is killed
---@field lost_events integer that the runtime dropped because its buffers were full
local Trace = {}

---The modules that the process loaded.
---@return pgolua.TracedModule[]
function Trace:modules() end

---Says which file stands for a traced module. In another build than the one that ran, methods are found by name.
---@param number integer a position in `modules()`
---@param module pgolua.Module of the trace's program
---@return boolean is_same_build by its PDB id; true if the trace has none
function Trace:use(number, module) end

---How many events of each type the file holds.
---@return pgolua.EventCount[]
function Trace:event_counts() end

---The methods that ran and their order, instrumentation counts, and samples as weights and callees.
---@return pgolua.Profile
---@return pgolua.TraceTally
function Trace:profile() end

---A profile's entries, by the addresses at which their code starts. An address that was used again gives the later one.
---@param profile pgolua.Profile
---@return table<integer, pgolua.Entry>
function Trace:entries(profile) end

---Each distinct stack that was sampled in managed code, with its count of `samples`. The innermost frame comes first,
---and each address lies inside its method, so it can be looked up in `code` as it is.
---@return fun(): {[integer]: integer, samples: integer}?
function Trace:stacks() end

---The compiled code, at its absolute addresses. A method has a body for each time that it was compiled.
---@return pgolua.Code code it outlives the trace
---@return integer replaced how many bodies are left out because later code took their place
function Trace:code() end

function Trace:close() end
