-- Lists the public methods of one assembly that no IL of the application names. Reflection may still use them.
local pgo = require "pgolua"

assert(#arg == 2, "usage: pgolua unused_api.lua APP ASSEMBLY")
local app <close> = pgo.open_app(arg[1])
local library = app:find_module(arg[2]) or error("the application has no assembly " .. arg[2], 0)
for method in library:methods() do
  -- An override runs when its base method is called.
  local is_used = method:callers()() or method:base_methods()() or method == library.entry_point
  if method.is_visible and not is_used then
    print(method)
  end
end
