-- Prints the man page: pgolua.1.in, with the commands as their own parsers describe them.
-- usage: pgolua packaging/man.lua SCRIPT...
local core = require "pgolua.core"
local paths = require "pgolua.internal.files.paths"

local lines = {}

---@param text string
---@return string
local function roff(text)
  return (
    text
      :gsub("[\\'`-]", { ["\\"] = "\\e", ["-"] = "\\-", ["'"] = "\\(aq", ["`"] = "\\(ga" })
      :gsub("%f[^\n\0]%.", "\\&.")
  )
end

---@param ... string
local function add(...)
  table.move({ ... }, 1, select("#", ...), #lines + 1, lines)
end

---@param elements any[] arguments or options
local function add_elements(elements)
  for _, element in ipairs(elements) do
    local names = element._aliases and "\\fB" .. roff(table.concat(element._aliases, ", ")) .. "\\fR " or ""
    if element._name ~= "-h" then
      local values = roff(table.concat(element:_get_argument_list(), " "))
      add(".TP", ("%s\\fI%s\\fR"):format(names, values), roff(element:_get_description()))
    end
  end
end

---@param title string
---@param parser any
local function add_parser(title, parser)
  add(".SS " .. roff(title), roff(parser._description))
  add_elements(parser._arguments)
  add_elements(parser._options)
  for _, action in ipairs(parser._commands) do
    add_parser(title .. " " .. action._name, action)
  end
end

for _, command in ipairs(require "packaging.commands" { ... }) do
  local parser = command.parser
  if parser.help_text then
    add(".SS pgolua " .. command.name, ".nf", roff(parser.help_text:sub(1, -2)), ".fi")
  elseif command.runs then
    add(".SS pgolua " .. command.name, roff(parser._description))
  else
    add_parser("pgolua " .. command.name, parser)
  end
end

local parts = { VERSION = core.version, COMMANDS = table.concat(lines, "\n") }
io.write((paths.read("packaging/pgolua.1.in"):gsub("@(%u+)@", parts)))
