-- Text as editors and Windows save it: UTF-8 with or without a byte-order mark, or UTF-16 with one.
-- A failure raises a message that names the file.
local core = require "pgolua.core"

local text_file = {}

local SIZE_LIMIT, PIECE = 64 << 20, 64 << 10
local MARK = "\u{FEFF}"

---@param bytes string
---@return boolean
local function is_utf16(bytes)
  return bytes:sub(1, 2) == "\xFF\xFE" or bytes:sub(1, 2) == "\xFE\xFF"
end

---@param what string
---@param limit integer
---@return any nothing it never returns
local function refuse_size(what, limit)
  error(("%s is larger than the limit of %d MiB"):format(what, limit >> 20), 0)
end

---A pipe has no size to ask for, so the limit is also kept while reading.
---@param file file*
---@param name string
---@param limit integer
---@return string
local function read_rest(file, name, limit)
  local pieces = {}
  for size = 0, limit + PIECE, PIECE do
    local piece, problem = file:read(PIECE)
    if not piece then
      return problem and error(("%s: %s"):format(name, problem), 0) or table.concat(pieces)
    elseif size + #piece > limit then
      break
    end
    pieces[#pieces + 1] = piece
  end
  return refuse_size(name .. ": the file", limit)
end

---Gives UTF-8 without a mark.
---@param bytes string
---@param name string for messages
---@return string text
---@return boolean was_marked
function text_file.decode(bytes, name)
  if is_utf16(bytes) then
    return core.from_utf16(bytes) or error(name .. ": the text starts as UTF-16, but is cut short or damaged", 0), true
  elseif bytes:sub(1, #MARK) == MARK then
    return bytes:sub(#MARK + 1), true
  end
  return bytes, false
end

---A file's bytes as they are.
---@param path string
---@param limit? integer in bytes
---@return string
function text_file.read_bytes(path, limit)
  limit = limit or SIZE_LIMIT
  local file <close>, problem = io.open(path, "rb")
  if not file then
    error(problem, 0)
  elseif require("lfs").attributes(path, "size") > limit then
    refuse_size(path .. ": the file", limit)
  end
  return read_rest(file, path, limit)
end

---@param text string
---@param name string
---@return string
local function check_is_text(text, name)
  return text:find("\0", 1, true) and error(name .. ": not text in UTF-8, nor in UTF-16 with a byte-order mark", 0)
    or text
end

---@param path string
---@param limit? integer in bytes
---@return string
function text_file.read(path, limit)
  return check_is_text(text_file.decode(text_file.read_bytes(path, limit), path), path)
end

---Compiles a file of Lua source, whose first line may start with "#".
---@param path string
---@return function chunk
function text_file.load(path)
  local chunk, problem = load(text_file.read(path):gsub("^#[^\r\n]*", ""), "@" .. path, "t")
  if not chunk and tostring(problem):find "near '<\\[12]%d%d>'$" then
    problem = problem .. "; that is not ASCII, and may be a no-break space or a curly quote"
  end
  return chunk or error(problem, 0)
end

---@param file file*
---@param name string
---@return string?
local function read_ready(file, name)
  local piece, problem = core.read_ready(file)
  return problem and error(("%s: %s"):format(name, problem), 0) or piece
end

---A stream in runs of whole lines, as they arrive, each with the number of its first line. UTF-16 comes all at once.
---@param file file*
---@param name string for messages
---@return fun(): string?, integer
function text_file.runs(file, name)
  local next_number, rest, is_over = 1, "", false
  return function()
    local pieces, size, number = { rest }, #rest, next_number
    rest = ""
    while not is_over do
      local piece = read_ready(file, name) or ""
      local last = piece:match "^.*\n()"
      if number == 1 and is_utf16(pieces[1] .. (pieces[2] or "") .. piece) then
        pieces[#pieces + 1] = piece
        pieces[#pieces + 1], is_over = read_rest(file, name, SIZE_LIMIT), true
      elseif size + (piece:find("\n", 1, true) or #piece + 1) - 1 > SIZE_LIMIT then
        refuse_size(("%s:%d: the line"):format(name, number), SIZE_LIMIT)
      elseif last then
        pieces[#pieces + 1], rest = piece:sub(1, last - 1), piece:sub(last)
        break
      else
        pieces[#pieces + 1], size, is_over = piece, size + #piece, piece == ""
      end
    end
    local run = table.concat(pieces)
    if number == 1 then
      run = text_file.decode(run, name)
      check_is_text(run:match "^[^\n]*", name)
    end
    next_number = number + select(2, run:gsub("\n", "\n"))
    return run ~= "" and run or nil, number
  end
end

---The lines of a stream, each with its number.
---@param file file*
---@param name string for messages
---@return fun(): string?, integer
function text_file.lines(file, name)
  local runs, next_line, number = text_file.runs(file, name), nil, 0
  return function()
    local line = next_line and next_line()
    if not line then
      local run = runs()
      next_line = run and run:gmatch "([^\n]*)\n?"
      line = next_line and next_line()
    end
    number = number + 1
    return line, number
  end
end

return text_file
