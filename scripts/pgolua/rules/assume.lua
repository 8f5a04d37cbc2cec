-- rules.assume.
local ANSWERS = { ["no-plugins"] = true, ["no-framework-names"] = true }

return require("pgolua.rules.define").kind("assume", {
  subject = "an assumption",
  check = function(rule)
    if not ANSWERS[rule.subject] then
      return ('takes "no-plugins" or "no-framework-names", not "%s"'):format(rule.subject)
    end
  end,
  switches = function(rule, context)
    context:assume(rule.subject)
  end,
})
