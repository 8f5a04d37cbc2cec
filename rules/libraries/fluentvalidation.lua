-- FluentValidation. Every way of adding validators from an assembly goes through one scanner, which shows a caller's
-- filter nothing but validators.
local rules = require "pgolua.rules"

return rules.library("FluentValidation", { from = "9.5", below = "13" }, function()
  return rules.scan("FluentValidation.AssemblyScanner", { { implements = "FluentValidation.IValidator<>" } })
end)
