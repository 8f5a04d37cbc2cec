-- Lists the native functions that an application imports, by library, and how many methods call each.
local pgo = require "pgolua"

assert(#arg == 1, "usage: pgolua pinvokes.lua APP")
local app <close> = pgo.open_app(arg[1])
local lines = {}
for method in app:methods() do
  local import = method.pinvoke
  if import then
    local callers = 0
    for _ in method:callers() do
      callers = callers + 1
    end
    lines[#lines + 1] = ("%s!%s  %s, callers: %d"):format(import.library, import.entry_point, method, callers)
  end
end
table.sort(lines)
for _, line in ipairs(lines) do
  print(line)
end
