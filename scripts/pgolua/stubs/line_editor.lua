---@meta pgolua.line_editor
-- luacheck: ignore 212 241
-- Line editing for the prompt. Only the program has this module, and loading it takes over Ctrl-C.

local line_editor = {}

---Reads a line from the terminal. On Tab, `complete` gets the text before the cursor.
---@param prompt string
---@param complete fun(text: string): string?, string? gives the text to insert, or else the choices to list
---@return string? line nil after Ctrl-C or at the end of the input
---@return boolean? is_interrupted
function line_editor.read(prompt, complete) end

---Adds a line to those that the arrow keys recall.
---@param line string
function line_editor.remember(line) end

---Calls a function, in which Ctrl-C raises the error "interrupted".
---@param action function
---@param ... any
---@return boolean succeeded
---@return any problem
function line_editor.call(action, ...) end

return line_editor
