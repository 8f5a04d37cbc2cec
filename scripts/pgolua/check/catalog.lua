-- The assemblies, types and members that could be kept, each with the odds that it is what a trim lacks.
-- The odds only order the search: a wrong guess costs runs, and never changes whether a repair works.
local Origins = require "pgolua.trim.origins"
local remedies = require "pgolua.check.remedies"

---@alias pgolua.Tier "own"|"library"|"framework"

-- stylua: ignore
---@type table<string, table<pgolua.Tier, number>>
local ODDS = {
  assembly_stays = { own = 0.3,   library = 0.1,    framework = 0.01 },
  assembly_went =  { own = 0.1,   library = 0.02,   framework = 0.002 },
  assembly_named = { own = 0.6,   library = 0.6,    framework = 0.6 },
  type_stays =     { own = 0.01,  library = 0.0005, framework = 0.0002 },
  type_went =      { own = 0.002, library = 0.0001, framework = 0.00002 },
  in_stack =       { own = 0.03,  library = 0.003,  framework = 0.001 },
  ran =            { own = 0.1,   library = 0.005,  framework = 0.002 },
  named =          { own = 0.5,   library = 0.3,    framework = 0.05 },
  entered =        { own = 0.8,   library = 0.5,    framework = 0.2 },
}
local MEMBER_ODDS = { entered = 0.7, went = 0.1, stays = 0.02 }
local MEMBER_KINDS = { "method", "field", "property", "event" }

---@class pgolua.Catalog
---@field assemblies pgolua.Remedy[]
---@field types pgolua.Remedy[]
---@field result pgolua.TrimResult the trim that differs
---@field tiers table<pgolua.Module, pgolua.Tier>
---@field private by_type table<pgolua.Type, pgolua.Remedy>
---@field private by_name table<string, pgolua.Remedy[]> assemblies and types, with dots between the parts of a name
local Catalog = {}
Catalog.__index = Catalog

---@param type pgolua.Type
---@return boolean
local function is_generated(type)
  return type.name:find "^<" ~= nil or type.name:find("@", 1, true) ~= nil
end

---@param type pgolua.Type
---@return pgolua.Item[]
local function members_of(type)
  local members = {}
  for _, kind in ipairs(MEMBER_KINDS) do
    for _, member in ipairs(type:search(kind)) do
      members[#members + 1] = not (kind == "method" and member.association) and member or nil
    end
  end
  return members
end

---Whether its nested types have little to do with it, as in a static class, an F# module or the class of Main.
---@param type pgolua.Type
---@return boolean
local function is_container(type)
  local entry = type.module.entry_point
  if (type.is_abstract and type.is_sealed) or (entry and entry.declaring_type == type) then
    for nested in type:nested_types() do
      if not is_generated(nested) then
        return true
      end
    end
  end
  return false
end

---@private
---@param name string
---@param remedy pgolua.Remedy
function Catalog:index(name, remedy)
  name = name:gsub("`%d+", ""):gsub("/", ".")
  self.by_name[name] = self.by_name[name] or {}
  table.insert(self.by_name[name], remedy)
end

---@private
---@param type pgolua.Type
---@param name? string a selector's, if that is wider than the type
---@return pgolua.Remedy
function Catalog:add_type(type, name)
  local module, stays = type.module, self.result:keeps(type)
  local remedy = remedies.new { kind = "type", name = name or tostring(type), module = module, keeps = { type } }
  remedy.odds, remedy.stays = ODDS[stays and "type_stays" or "type_went"][self.tiers[module]], stays
  remedy.selector = remedies.scope(module) .. remedy.name
  local members = is_container(type) and members_of(type) or {}
  if members[1] then
    remedy.keeps, remedy.selector = members, remedy.selector .. "::*"
  end
  self.types[#self.types + 1] = remedy
  return remedy
end

---Each build numbers the compiler's types anew. So one rule speaks for all of an assembly's anonymous types, and any
---other goes with the type that holds it.
---@private
---@param module pgolua.Module
function Catalog:add_types(module)
  local anonymous
  for _, type in ipairs(module:search "type") do
    local outer, remedy = self.by_type[type.declaring_type], nil
    if outer and is_generated(type) and outer.keeps[1].kind == "type" then
      remedy = outer
    elseif type.full_name:find "^<>f__AnonymousType" then
      anonymous = anonymous or self:add_type(type, "'<>f__AnonymousType'*")
      remedy, anonymous.keeps[#anonymous.keeps + 1] = anonymous, anonymous.keeps[1] ~= type and type or nil
    elseif type.name ~= "<Module>" then
      remedy = self:add_type(type)
    end
    if remedy then
      self.by_type[type] = remedy
      self:index(type.full_name, remedy)
      if self.tiers[module] == "own" and type.name ~= type.full_name then
        self:index(type.name, remedy)
      end
    end
  end
end

---@param result pgolua.TrimResult
---@param inputs pgolua.Inputs
---@return pgolua.Catalog
function Catalog.new(result, inputs)
  local self = { result = result, assemblies = {}, types = {}, tiers = {}, by_type = {}, by_name = {} }
  self = setmetatable(self, Catalog)
  local origins, files = Origins.new(inputs), {}
  for _, file in ipairs(inputs.files) do
    files[file.source] = file
  end
  for module in result.program:modules() do
    local file = files[module.path]
    if file and not file.is_satellite and not module.obstacle and result.summary.mode ~= "fold" then
      local tier = origins:of(module) ~= "program" and "framework"
        or (file.is_named or inputs:pdb_of(file)) and "own"
        or "library"
      local odds = ODDS[result:keeps(module) and "assembly_stays" or "assembly_went"][tier]
      local remedy = remedies.new { kind = "assembly", name = module.name, module = module, odds = odds }
      self.tiers[module], remedy.keeps = tier, { module }
      table.insert(self.assemblies, remedy)
      self:index(module.name, remedy)
      self:add_types(module)
    end
  end
  return self
end

---@private
---@param remedy pgolua.Remedy
---@param reason string a key of ODDS
function Catalog:suspect(remedy, reason)
  remedy.odds = math.max(remedy.odds, ODDS[reason][self.tiers[remedy.module]])
  remedy.has_evidence = remedy.has_evidence or reason ~= "in_stack"
end

---Raises the odds of the types and assemblies that some output names.
---@param lines string[]
function Catalog:read_output(lines)
  for _, line in ipairs(lines) do
    local reason = line:find "^%s+at " and "in_stack" or "named"
    for word in line:sub(1, 4000):gsub("`%d+", ""):gsub("%+", "."):gmatch "[%a_\128-\255][%w_.\128-\255]*" do
      -- What follows a type's name may be that of a member.
      local name = #word < 500 and word or nil
      while name and not self.by_name[name] do
        name = name:match "^(.*)%."
      end
      for _, remedy in ipairs(name and not name:find "Exception$" and self.by_name[name] or {}) do
        if remedy.kind == "type" then
          self:suspect(remedy, reason)
        elseif name == word:gsub("%.dll$", "") and reason == "named" and not self.result:keeps(remedy.module) then
          self:suspect(remedy, "assembly_named")
        end
      end
    end
  end
end

---Raises the odds of the types that lost a method which ran. One that no IL calls was entered through reflection.
---@param ran pgolua.Method[]
function Catalog:read_trace(ran)
  local called = {}
  for _, method in ipairs(ran) do
    if method.has_body and not method.invalid_il then
      for instruction in method:instructions() do
        local operation = instruction.operation
        if operation == "call" or operation == "callvirt" or operation == "newobj" or operation == "ldftn" then
          called[instruction.operand or false] = true
        end
      end
    end
  end
  for _, method in ipairs(ran) do
    local remedy = self.by_type[method.declaring_type]
    if remedy and not self.result:keeps(method) then
      local is_entered = not (called[method] or method.is_virtual or method.name == ".cctor")
      self:suspect(remedy, is_entered and "entered" or "ran")
      if is_entered then
        remedy.entered = remedy.entered or {}
        table.insert(remedy.entered, method.association or method)
      end
    end
  end
end

---One remedy for each member and nested type of what a type's remedy keeps.
---@param remedy pgolua.Remedy
---@return pgolua.Remedy[]
function Catalog:members(remedy)
  local items, entered, list = {}, {}, {}
  for _, item in ipairs(remedy.keeps) do
    if item.kind == "type" then
      ---@cast item pgolua.Type
      local members = members_of(item)
      table.move(members, 1, #members, #items + 1, items)
      for nested in item:nested_types() do
        items[#items + 1] = nested
      end
    else
      items[#items + 1] = item
    end
  end
  for _, member in ipairs(remedy.entered or {}) do
    entered[member] = true
  end
  for index, item in ipairs(items) do
    local odds = MEMBER_ODDS[entered[item] and "entered" or self.result:keeps(item) and "stays" or "went"]
    odds = entered[item] and odds or math.min(odds, 10 * odds / #items)
    list[index] = remedies.new { kind = "member", name = tostring(item), keeps = { item }, odds = odds }
  end
  return list
end

return Catalog
