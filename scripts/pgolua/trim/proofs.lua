-- Which reflection the rules have spoken for, and where a rule could not tell what to keep.

---@class pgolua.Proofs
---@field doubts {origin?: pgolua.Item, offset?: integer, members: integer, cause: pgolua.Cause}[]
---@field private calls table<pgolua.Method, table<integer, pgolua.CallProof[]>> by caller and offset
---@field private watched table<pgolua.Method, table<pgolua.Rule, pgolua.CallProof[]>>
---@field private harmless table<pgolua.Item, table<pgolua.Reach|"all", true>>
local Proofs = {}
Proofs.__index = Proofs

---What one rule made of one call, wherever the watch has passed on to.
---@class pgolua.CallProof
---@field is_declined? boolean its function kept nothing for the call, and did not call it harmless

---@return pgolua.Proofs
function Proofs.new()
  return setmetatable({ doubts = {}, calls = {}, watched = {}, harmless = {} }, Proofs)
end

---@param outer table
---@param first any
---@param second any
---@param proof pgolua.CallProof
local function file_under(outer, first, second, proof)
  outer[first] = outer[first] or {}
  outer[first][second] = outer[first][second] or {}
  table.insert(outer[first][second], proof)
end

---A call counts as proved unless the proof that this gives is declined.
---@param use pgolua.UseEvent
---@param rule pgolua.Rule
---@return pgolua.CallProof
function Proofs:add_call(use, rule)
  local proof = {}
  file_under(self.calls, use.caller, use.offset or -1, proof)
  file_under(self.watched, use.target, rule, proof)
  return proof
end

---@param item pgolua.Item a member, or a type or an assembly with all that is in it
---@param only? pgolua.Reach
function Proofs:add_harmless(item, only)
  self.harmless[item] = self.harmless[item] or {}
  self.harmless[item][only or "all"] = true
end

---@param item pgolua.Item
---@param reach? pgolua.Reach
---@return boolean
function Proofs:is_harmless(item, reach)
  local harmless = self.harmless
  local function is_declared(each)
    return harmless[each] ~= nil and (harmless[each].all or harmless[each][reach]) == true
  end
  if
    is_declared(item.module) or item.kind == "method" and is_declared((item --[[@as pgolua.Method]]).association)
  then
    return true
  end
  while item and not is_declared(item) do
    item = item.declaring_type
  end
  return item ~= nil
end

---Whether some rule has proved every call of a method, and so speaks for its body.
---@private
---@param method pgolua.Item
---@return boolean
function Proofs:speaks_for(method)
  for _, proofs in pairs(self.watched[method] or {}) do
    local is_whole = true
    for _, proof in ipairs(proofs) do
      is_whole = is_whole and not proof.is_declined
    end
    if is_whole then
      return true
    end
  end
  return false
end

---Whether the rules speak for a place in the code.
---@param place {origin?: pgolua.Item, user?: pgolua.Item, offset?: integer, module?: pgolua.Module}
---@param reach? pgolua.Reach
---@return boolean covers
---@return boolean? is_final no call that is found later can change that
function Proofs:covers(place, reach)
  local items = { place.origin or place.module, place.user }
  for _, item in ipairs(items) do
    if self:is_harmless(item, reach) then
      return true, true
    end
  end
  local calls = self.calls[place.origin]
  for _, proof in ipairs(calls and place.offset and calls[place.offset] or {}) do
    if not proof.is_declined then
      return true
    end
  end
  for _, item in ipairs(items) do
    if self:speaks_for(item) then
      return true
    end
  end
  return false
end

return Proofs
