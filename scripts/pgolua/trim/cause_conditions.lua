-- Much that rules and reflection keep is kept only because of some code: a call that a rule watches, or a site that
-- can't be proved. The engine sees roots there, so retained sizes are told what each of those causes depends on.

---@class pgolua.Cause
---@field condition? pgolua.Item it came about only because marking had reached that item
---@field reach? pgolua.Reach other than "members": every site with that reach would have brought it about

---@param pass pgolua.Pass
---@return {cause: integer, item?: pgolua.Item}[] conditions a cause holds with any of its own, or always if it has none
return function(pass)
  local conditions, reaches = {}, assert(pass.marking).reaches
  for number, cause in ipairs(pass.folding.causes) do
    local item = cause.origin or cause.condition or cause.rule and pass.rules.libraries[cause.rule]
    conditions[#conditions + 1] = item and { cause = number, item = item } or nil
    for _, each in ipairs(cause.reach and reaches and reaches.sites or {}) do
      if each.widening.reach == cause.reach then
        conditions[#conditions + 1] = { cause = number, item = each.site.origin or each.site.module }
      end
    end
  end
  return conditions
end
