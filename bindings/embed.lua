-- Prints the C file behind embedded.h. The bytecode keeps its debug information, for the lines in messages.
-- usage: lua5.4 bindings/embed.lua SCRIPT...

---@type {path: string, file: string, module?: string}[]
local scripts = {
  { path = "argparse.lua", file = assert(package.searchpath("argparse", package.path)), module = "argparse" },
}
for _, path in ipairs(arg) do
  -- A file in a folder under scripts/ or rules/ is part of the library; any other is a command.
  local module = path:gsub("^rules/(.+/)", "scripts/pgolua/%1"):match "^scripts/(.+/.+)%.lua$"
  module = module and module:gsub("/init$", ""):gsub("/", ".")
  scripts[#scripts + 1] = { path = path, file = path, module = module }
end

print '#include "bindings/embedded.h"'
for index, script in ipairs(scripts) do
  local code = string.dump(assert(loadfile(script.file)))
  local numbers = code:gsub(".", function(byte)
    return byte:byte() .. (byte == "\0" and ",\n" or ",")
  end)
  print(("static const unsigned char code%d[] = {%s};"):format(index, numbers))
end
print "const EmbeddedScript embedded_scripts[] = {"
for index, script in ipairs(scripts) do
  local module = script.module and ("%q"):format(script.module) or "NULL"
  print(("  {%q, %s, code%d, sizeof code%d},"):format(script.path, module, index, index))
end
print "  {NULL, NULL, NULL, 0}};"
