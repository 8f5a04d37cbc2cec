---@meta
-- luacheck: ignore 212 241
-- What bindings/text.c gives to `pgolua.text_file`. Nothing runs this file.

---@class pgolua.core
local core = {}

---UTF-16 that starts with a byte-order mark, as UTF-8.
---@param bytes string
---@return string? text nil when it is not well formed
function core.from_utf16(bytes) end

---Valid UTF-8, with \xNN for each byte that a terminal or a viewer would act on, or could not show.
---@param text string
---@param keeps_layout? boolean tabs and line feeds stay
---@return string
function core.printable(text, keeps_layout) end

---Like `file:read "l"`, but it stops after some number of bytes.
---@param file file*
---@param most integer
---@return string? line nil at the end of the file
---@return string? problem
function core.read_line(file, most) end
