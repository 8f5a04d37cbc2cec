-- How two runs of a command differ.
local glob = require "pgolua.internal.text.glob"
local object = require("pgolua.core").json.object

local comparison = {}

local STREAMS = { "stdout", "stderr" }
local KEYS = { "what", "line", "expected", "actual" }
local SHOWN_BYTES, BYTES_BEFORE = 160, 40

---What a run showed. The lines that are ignored are not in it.
---@class pgolua.Behaviour
---@field ending string such as "exit code 0"
---@field has_finished boolean it was not stopped, and could be started
---@field seconds number
---@field stdout pgolua.Lines
---@field stderr pgolua.Lines

---@class pgolua.Lines
---@field texts string[] each with its line end, if it has one
---@field numbers integer[] their places in the stream

---@class pgolua.CheckDifference
---@field what "ending"|"stdout"|"stderr"
---@field line? integer the first that differs, in the second run if that has it
---@field expected? string nil if the stream ended before it
---@field actual? string

---@param text string
---@param ignored string[] each is part of a line, in which * is any run of characters
---@return pgolua.Lines
function comparison.lines(text, ignored)
  local globs, lines, number = {}, { texts = {}, numbers = {} }, 0
  for index, pattern in ipairs(ignored) do
    globs[index] = glob.parse("*" .. pattern .. "*")
  end
  for line in text:gmatch "[^\n]*\n?" do
    local counts = line ~= ""
    for _, pieces in ipairs(globs) do
      counts = counts and not glob.matches(pieces, line)
    end
    number = number + 1
    if counts then
      lines.texts[#lines.texts + 1], lines.numbers[#lines.texts + 1] = line, number
    end
  end
  return lines
end

---The part of a line that shows how it differs from another.
---@param line? string
---@param other? string
---@return string?
local function excerpt(line, other)
  if not line then
    return nil
  end
  local at, text = 1, line:gsub("\n$", "")
  while other and at <= #line and line:byte(at) == other:byte(at) do
    at = at + 1
  end
  local first = at > SHOWN_BYTES - BYTES_BEFORE and at - BYTES_BEFORE or 1
  local shown = (first > 1 and "..." or "") .. text:sub(first, first + SHOWN_BYTES - 1)
  if #text >= first + SHOWN_BYTES then
    return shown .. "..."
  end
  return other == line .. "\n" and shown .. " (with no line end)" or shown
end

---@param expected pgolua.Behaviour
---@param actual pgolua.Behaviour
---@return pgolua.CheckDifference[] differences at most one of each kind
function comparison.differences(expected, actual)
  local found = {}
  if expected.ending ~= actual.ending then
    found[1] = object({ what = "ending", expected = expected.ending, actual = actual.ending }, KEYS)
  end
  for _, stream in ipairs(STREAMS) do
    local old, new, at = expected[stream], actual[stream], 1
    while old.texts[at] and old.texts[at] == new.texts[at] do
      at = at + 1
    end
    local was, is = old.texts[at], new.texts[at]
    if was or is then
      local difference = { what = stream, line = new.numbers[at] or old.numbers[at] }
      difference.expected, difference.actual = excerpt(was, is), excerpt(is, was)
      found[#found + 1] = object(difference, KEYS)
    end
  end
  return found
end

---The lines that only one of two runs printed.
---@param expected pgolua.Behaviour
---@param actual pgolua.Behaviour
---@param most integer of each stream of each run
---@return string[]
function comparison.odd_lines(expected, actual, most)
  local odd = {}
  for _, stream in ipairs(STREAMS) do
    for _, pair in ipairs { { actual, expected }, { expected, actual } } do
      local seen, limit = {}, #odd + most
      for _, line in ipairs(pair[2][stream].texts) do
        seen[line] = true
      end
      for _, line in ipairs(pair[1][stream].texts) do
        if not seen[line] and #odd < limit then
          odd[#odd + 1], seen[line] = line, true
        end
      end
    end
  end
  return odd
end

---The most telling of some differences, in a few words. An error's text says more than the output that it cut short.
---@param differences pgolua.CheckDifference[] at least one
---@return string
function comparison.symptom(differences)
  for index = #differences, 1, -1 do
    local difference = differences[index]
    if difference.what == "ending" then
      return "it ends with " .. difference.actual
    elseif (difference.actual or ""):find "%S" then
      return "it prints: " .. difference.actual
    end
  end
  local first = differences[1]
  return first.expected and "it does not print: " .. first.expected or "it prints an empty line"
end

return comparison
