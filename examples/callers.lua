-- Lists the callers of the methods that a selector names, with those that call a base or interface method.
local pgo = require "pgolua"

assert(#arg == 2, "usage: pgolua callers.lua APP SELECTOR")
local app <close> = pgo.open_app(arg[1])
assert(app:methods(arg[2])(), "no method matches " .. arg[2])
for method in app:methods(arg[2]) do
  print(method)
  for caller, offsets in method:callers() do
    print(("  %s at IL_%04x in %s"):format(caller, offsets[1], caller.module))
  end
  for base in method:base_methods() do
    for caller in base:callers() do
      print(("  %s through %s"):format(caller, base))
    end
  end
end
