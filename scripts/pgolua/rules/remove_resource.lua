-- rules.remove_resource.
local glob = require "pgolua.internal.text.glob"

return require("pgolua.rules.define").kind("remove_resource", {
  subject = "a resource's name",
  substitute = function(rule, context)
    local assembly, name = rule.subject:match "^%[(.-)%](.*)"
    local assemblies, names = glob.parse((assembly or "*"):lower()), glob.parse(name or rule.subject)
    local others, found = {}, {}
    for module in context.program:modules() do
      for _, resource in ipairs(glob.matches(assemblies, module.name:lower()) and module.resources or {}) do
        if glob.matches(names, resource.name) then
          found[#found + 1] = ("[%s]%s"):format(module.name, resource.name)
          context:remove_resource(module, resource)
        end
        others[#others + 1] = resource.name
      end
    end
    context:set_matches(found)
    if not found[1] and not rule.is_optional then
      local nearest = require "pgolua.internal.text.nearest"
      local hint = nearest.hint(nearest.choose(name or rule.subject, others))
      error(('no resource matches "%s"%s'):format(rule.subject, hint), 0)
    end
  end,
})
