-- Prints the listing of `inspect` a method at a time, so that none is kept.
local colour = require "pgolua.internal.text.colour"
local core = require "pgolua.core"
local escape = require "pgolua.report.escape"
local listing = require "pgolua.report.listing"

local streaming = {}

---@class pgolua.ListingPrinter
---@field method fun(entry: table)
---@field finish fun(report: table) is given the rest of the report, with an empty list for the methods

---@return pgolua.ListingPrinter
function streaming.text()
  -- Names must not give a terminal orders. Anywhere else they stay exact, since programs read the listing back.
  local is_terminal = core.is_terminal "stdout"
  local function print_lines(report)
    local lines = listing.lines(report)
    local text = table.concat(lines, "\n")
    io.write(is_terminal and colour.headings(core.printable(text, true)) or text, lines[1] and "\n" or "")
  end
  return {
    method = function(entry)
      print_lines { methods = { entry } }
    end,
    finish = print_lines,
  }
end

---A table that gives each key in a format, and makes that text only once.
---@param format string
---@return table<any, string>
local function formatted(format)
  return setmetatable({}, {
    __index = function(texts, key)
      texts[key] = format:format(key)
      return texts[key]
    end,
  })
end

local OFFSETS, OPCODES = formatted '\n    { "offset": %d', formatted ', "opcode": "%s"'

---Instructions are nearly all of a listing. So each takes one line, made of strings that exist already, and an operand
---goes through the encoder only if it has something to escape.
---@param instructions table[]
---@return string
local function instructions_json(instructions)
  local parts, count = { '  "instructions": [' }, 1
  for index = 1, #instructions do
    local instruction = instructions[index]
    local operand = instruction.operand
    parts[count + 1], parts[count + 2] = OFFSETS[instruction.offset], OPCODES[instruction.opcode]
    if not operand then
      parts[count + 3], count = " },", count + 3
    elseif operand:find "^[ !#-[%]-~]*$" then
      parts[count + 3], parts[count + 4], parts[count + 5], count = ', "operand": "', operand, '" },', count + 5
    else
      parts[count + 3], parts[count + 4], parts[count + 5], count =
        ', "operand": ', escape.json(operand), " },", count + 5
    end
  end
  parts[count] = parts[count]:gsub(",$", "") .. "\n  ]"
  return table.concat(parts)
end

---@param key string of the list of methods
---@return pgolua.ListingPrinter
function streaming.json(key)
  local separator = ('{\n  "%s": [\n'):format(key)
  local is_started = false
  return {
    method = function(entry)
      local instructions = entry.instructions
      entry.instructions = nil
      local text = escape.json(entry)
      if instructions then
        io.write(separator, text:sub(1, -#"\n}" - 1), ",\n", instructions_json(instructions), "\n}")
      else
        io.write(separator, text)
      end
      separator, is_started = ",\n", true
    end,
    finish = function(report)
      if not is_started then
        return io.write(escape.json(report), "\n")
      end
      report[key] = nil
      io.write("\n  ]", next(report) and "," .. escape.json(report):sub(2) or "\n}", "\n")
    end,
  }
end

return streaming
