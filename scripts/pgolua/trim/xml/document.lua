-- Reads ILLink's XML, from a file or from an assembly's resources, into a tree whose elements know their lines.
local core = require "pgolua.core"
local failure = require "pgolua.trim.failure"
local text_file = require "pgolua.internal.files.text_file"

local xml = {}

local BAD_XML, UNREADABLE = 1013, 1033
local NESTING_LIMIT = 256

---@class pgolua.Element
---@field [integer] pgolua.Element the children
---@field tag string
---@field attributes table<string, string>
---@field file string
---@field line integer
---@field column integer of the "<"
---@field text? string

---FILE:LINE
---@param element pgolua.Element
---@return string
function xml.where(element)
  return ("%s:%d"):format(element.file, element.line)
end

---Raises a message about an element.
---@param element pgolua.Element
---@param message string
---@param code? integer ILLink's
---@return any nothing it never returns, so it can end an `or`
function xml.refuse(element, message, code)
  failure.raise(code or BAD_XML, ("%s: %s"):format(xml.where(element), message))
end

---A warning about an element.
---@param element pgolua.Element
---@param code integer ILLink's
---@param message string
---@param owner pgolua.Module? the module that embeds the document
---@return pgolua.Diagnostic
function xml.problem(element, code, message, owner)
  local column = element.column + 1 -- ILLink points at the tag's name
  return { code = code, message = message, file = element.file, line = element.line, column = column, module = owner }
end

---Gives the <linker> element.
---@param bytes string
---@param file string the name for messages
---@param with_text? boolean only link attributes have any
---@return pgolua.Element
function xml.parse(bytes, file, with_text)
  local text, was_marked = failure.blame(BAD_XML, text_file.decode, bytes, file)
  -- Saving a file in another encoding leaves its declaration as it was.
  local events, problem, line = core.read_xml(text, { is_utf8 = was_marked, with_text = with_text })
  local open, depth = { {} }, 1
  for index = 1, #events do
    local event, parent = events[index], open[depth]
    if not event then
      depth = depth - 1
    elseif type(event) == "table" then
      event.file = file
      if depth > NESTING_LIMIT then
        xml.refuse(event, ("elements nest deeper than the limit of %d"):format(NESTING_LIMIT))
      end
      depth = depth + 1
      parent[#parent + 1], open[depth] = event, event
    else
      parent.text = (parent.text or "") .. event
    end
  end
  if problem then
    failure.raise(BAD_XML, ("%s:%d: not well-formed XML: %s"):format(file, line, problem))
  end
  local root = open[1][1]
  if root.tag ~= "linker" then
    xml.refuse(root, ("the root element must be <linker>, not <%s>"):format(root.tag))
  end
  return root
end

---@param path string
---@param with_text? boolean
---@return pgolua.Element
function xml.read(path, with_text)
  return xml.parse(failure.blame(UNREADABLE, text_file.read_bytes, path), path, with_text)
end

return xml
