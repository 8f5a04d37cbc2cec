-- Response files, whose words are quoted as on a Windows command line.
local lpeg = require "lpeg"
local text_file = require "pgolua.internal.files.text_file"

local P, S = lpeg.P, lpeg.S

local response_file = {}

local space, backslashes = S " \t\r\n\f\v", P "\\" ^ 1
-- Backslashes are literal, unless their run ends in a quote.
local escape = #(backslashes * '"') * (P "\\\\" / "\\" + P '\\"' / '"')
local quote = P '"' / ""
local quoted = quote * ((1 - S '"\\') ^ 1 + escape + backslashes + P '""' / '"') ^ 0 * quote ^ -1
local word = lpeg.Cs(((1 - space - S '"\\') ^ 1 + quoted + escape + backslashes) ^ 1)
local words = lpeg.Ct((space ^ 0 * word) ^ 0)

---@param text string
---@return string[]
function response_file.split(text)
  return words:match(text)
end

---Replaces each @FILE with the words in the file. One inside a file is an ordinary word.
---@param arguments string[]
---@return string[]
function response_file.expand(arguments)
  local all = {}
  for _, argument in ipairs(arguments) do
    local text = argument:sub(1, 1) == "@" and text_file.read(argument:sub(2))
    local more = text and response_file.split(text) or { argument }
    table.move(more, 1, #more, #all + 1, all)
  end
  return all
end

return response_file
