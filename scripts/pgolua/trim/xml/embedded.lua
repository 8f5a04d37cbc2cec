-- The resources of an assembly that are meant for tools, not for the running program.
local xml = require "pgolua.trim.xml.document"

local embedded = {}

---@alias pgolua.XmlKind "descriptors"|"substitutions"|"link_attributes"

---@class pgolua.ToolResource: pgolua.Resource
---@field kind pgolua.XmlKind|"compiler"

local KINDS = {
  ["illink.descriptors.xml"] = "descriptors",
  ["illink.substitutions.xml"] = "substitutions",
  ["illink.linkattributes.xml"] = "link_attributes",
}

---The name of a document's first element, where its encoding lets a pattern find it.
---@param text string
---@return string?
local function root_tag(text)
  local at = text:find("<", 1, true)
  while at and text:find("^<[?!]", at) do
    at = text:find(text:find("^<!%-%-", at) and "-->" or ">", at, true)
    at = at and text:find("<", at, true)
  end
  return at and text:match("^<([%a_][%w_.:-]*)[%s/>]", at)
end

---As in ILLink, XML of another format under one of these names is the program's own data.
---@param module pgolua.Module
---@param resource pgolua.Resource
---@return string? kind
local function kind_of(module, resource)
  local name = resource.name
  local kind = KINDS[name:lower()]
  if kind or name == module.name .. ".xml" then
    local tag = root_tag(module:read_resource(resource.token) or "")
    return tag == "linker" and (kind or "descriptors") or not tag and kind or nil
  end
  return (name:find "^FSharpSignatureData" or name:find "^FSharpOptimizationData") and "compiler" or nil
end

---@param module pgolua.Module
---@return pgolua.ToolResource[]
function embedded.list(module)
  local found = {}
  for _, resource in ipairs(module.resources) do
    local kind = kind_of(module, resource)
    found[#found + 1] = kind and { kind = kind, name = resource.name, token = resource.token } or nil
  end
  return found
end

---Gives nil for a resource that lies in another file.
---@param module pgolua.Module
---@param resource pgolua.ToolResource
---@return pgolua.Element?
function embedded.parse(module, resource)
  local text = module:read_resource(resource.token)
  return text and xml.parse(text, ("%s(%s)"):format(module.path, resource.name), resource.kind == "link_attributes")
end

return embedded
