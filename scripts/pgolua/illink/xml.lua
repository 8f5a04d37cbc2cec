-- Reads ILLink's XML, from a file or from an assembly's resources, into a tree whose elements know their lines.
local lxp = require "lxp"
local paths = require "pgolua.paths"

local xml = {}

---@class pgolua.Element
---@field [integer] pgolua.Element the children
---@field tag string
---@field attributes table<string, string>
---@field file string
---@field line integer

---FILE:LINE
---@param element pgolua.Element
---@return string
function xml.where(element)
  return ("%s:%d"):format(element.file, element.line)
end

---Raises a message about an element.
---@param element pgolua.Element
---@param message string
function xml.refuse(element, message)
  error(("%s: %s"):format(xml.where(element), message), 0)
end

---Gives the <linker> element.
---@param text string
---@param file string the name for messages
---@return pgolua.Element
function xml.parse(text, file)
  local open = { {} }
  local parser = lxp.new {
    StartElement = function(self, tag, attributes)
      local element = { tag = tag, attributes = attributes, file = file, line = self:pos() }
      table.insert(open[#open], element)
      open[#open + 1] = element
    end,
    EndElement = function()
      open[#open] = nil
    end,
  }
  local parsed, problem, line = parser:parse(text)
  if parsed then
    parsed, problem, line = parser:parse()
  end
  if not parsed then
    error(("%s:%d: not well-formed XML: %s"):format(file, line, problem), 0)
  end
  parser:close()
  local root = open[1][1]
  if root.tag ~= "linker" then
    xml.refuse(root, ("the root element must be <linker>, not <%s>"):format(root.tag))
  end
  return root
end

---@param path string
---@return pgolua.Element
function xml.read(path)
  return xml.parse(paths.read(path), path)
end

---The documents that a module embeds under a name, in any letter case.
---@param module pgolua.Module
---@param name string
---@return pgolua.Element[]
function xml.embedded(module, name)
  local documents = {}
  for _, resource in ipairs(module.resources) do
    local text = #resource.name == #name
      and resource.name:lower() == name:lower()
      and module:read_resource(resource.token)
    documents[#documents + 1] = text and xml.parse(text, ("%s(%s)"):format(module.path, resource.name)) or nil
  end
  return documents
end

return xml
