---@meta
-- luacheck: ignore 212 241
-- What bindings/text.c gives to `pgolua.text_file`. Nothing runs this file.

---@class pgolua.core
local core = {}

---What an XML text holds, in order: each element's start, false for its end, and its text. A problem ends the list.
---@param text string
---@param options {is_utf8?: boolean, with_text?: boolean} `is_utf8` overrides the text's own declaration
---@return (pgolua.Element|string|false)[] events
---@return string? problem
---@return integer? line
function core.read_xml(text, options) end

---UTF-16 that starts with a byte-order mark, as UTF-8.
---@param bytes string
---@return string? text nil when it is not well formed
function core.from_utf16(bytes) end

---Valid UTF-8, with \xNN for each byte that a terminal or a viewer would act on, or could not show.
---@param text string
---@param keeps_layout? boolean tabs and line feeds stay
---@return string
function core.printable(text, keeps_layout) end

---Numbers in hex, with or without 0x, and with white space or commas between them.
---@param text string
---@return integer[] addresses up to the first word that is none
---@return integer? position of that word
function core.parse_addresses(text) end

---Some of the bytes that have arrived, for which it waits only if there are none. It reads past the file's buffer, so
---do not mix it with `file:read`.
---@param file file*
---@return string? bytes nil at the end of the file
---@return string? problem
function core.read_ready(file) end
