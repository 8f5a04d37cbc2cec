---@meta
-- luacheck: ignore 212 241
-- Temporary folders, signals and the terminal.

---@class pgolua.core
local core = {}

---Makes a private folder, named by the prefix and random digits, that goes with all it holds when it is closed or a
---signal ends the program. Folders with the same prefix that a killed run left there are removed first.
---@param parent string
---@param prefix string
---@return pgolua.Temporary? folder
---@return string? problem
function core.temporary_folder(parent, prefix) end

---Makes a folder that goes again, if it is empty, when it is closed or a signal ends the program.
---@param parent string
---@param name string
---@return pgolua.Temporary? folder
---@return string? problem
function core.provisional_folder(parent, name) end

---Swaps two files in one step. Some file systems cannot.
---@param first string
---@param second string
---@return boolean? swapped
---@return string? problem
function core.exchange(first, second) end

---XXH3's 128 bits in hexadecimal, as `Plan:write` gives them; nil if the file cannot be read.
---@param path string
---@return string?
function core.hash_file(path) end

---@param path string
---@param mode integer permission bits
---@return boolean? is_set
---@return string? problem
function core.set_mode(path, mode) end

---Calls a function, and makes Ctrl-C and other signals wait until it is done.
---@param action function
---@param ... any
---@return any ... its results
function core.uninterrupted(action, ...) end

---Says what the program is doing. It shows on stderr after half a second, only on a terminal, and makes way for
---whatever is printed. Clear it before another program, or a question, uses the terminal.
---@param activity? string nil clears it
function core.progress(activity) end

---Runs a command, with no shell and no terminal, and ends all of its process group when it ends or passes a limit, or
---when a signal ends this process.
---@param command string[] the first is looked for on PATH
---@param variables string[] each as NAME=VALUE; they are added to this process's own
---@param setup {stdin: string, stdout: string, stderr: string, seconds: number, bytes: integer} paths, and limits
---@return ("exit"|"signal"|"time"|"bytes")? how nil if it could not be started
---@return (integer|string)? code the exit code, the signal's number, or the problem
function core.capture(command, variables, setup) end

---@alias pgolua.Stream "stdin"|"stdout"|"stderr"

---@param stream pgolua.Stream
---@return boolean
function core.is_terminal(stream) end

---Whether the stream is a terminal that shows colour, and `NO_COLOR` is not set.
---@param stream pgolua.Stream
---@return boolean
function core.has_colour(stream) end

---A folder that does not outlive its handle. It can be `<close>`.
---@class pgolua.Temporary
---@field name string in its parent
local Temporary = {}

---Closes the handle, and leaves the folder.
function Temporary:keep() end

function Temporary:close() end
