-- rules.remove_attribute.
return require("pgolua.rules.define").kind("remove_attribute", {
  subject = "types",
  roots = function(_, context)
    for _, type in ipairs(context:find "type") do
      context:remove_attribute(type)
    end
  end,
})
