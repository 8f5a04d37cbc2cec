-- rules.harmless.
return require("pgolua.rules.define").kind("harmless", {
  roots = function(_, context)
    for _, item in ipairs(context:find()) do
      context:harmless(item)
    end
  end,
})
