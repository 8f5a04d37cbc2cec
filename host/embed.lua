-- Prints the C file behind embedded.h. The bytecode keeps its debug information, for the lines in messages.
-- A file that is not Lua becomes the module "pgolua.assets.NAME", which gives its text.
-- usage: lua5.4 host/embed.lua "COMMAND_FILE..." FILE...

local commands = {}
for path in table.remove(arg, 1):gmatch "%S+" do
  commands[path] = true
end

---@type {path: string, file: string, module?: string}[]
local scripts = {
  { path = "argparse.lua", file = assert(package.searchpath("argparse", package.path)), module = "argparse" },
}
for _, path in ipairs(arg) do
  -- A file in a folder under scripts/ or rules/ is part of the library.
  local module = path:gsub("^rules/(.+/)", "scripts/pgolua/%1"):match "^scripts/(.+/.+)%.lua$"
  module = module and module:gsub("/init$", ""):gsub("/", ".")
  module = not path:find "%.lua$" and "pgolua.assets." .. path:match "[^/]*$" or module
  scripts[#scripts + 1] = { path = path, file = path, module = module }
end

---@param path string
---@return function
local function compile(path)
  if path:find "%.lua$" then
    return assert(loadfile(path))
  end
  local file <close> = assert(io.open(path, "rb"))
  return assert(load(("return %q"):format(file:read "a"), "@" .. path))
end

print '#include "bindings/core.h"'
print '#include "host/embedded.h"'
for index, script in ipairs(scripts) do
  local code = string.dump(compile(script.file))
  local numbers = code:gsub(".", function(byte)
    return byte:byte() .. (byte == "\0" and ",\n" or ",")
  end)
  print(("static const unsigned char code%d[] = {%s};"):format(index, numbers))
end
print "const EmbeddedScript embedded_scripts[] = {"
for index, script in ipairs(scripts) do
  local module = script.module and ("%q"):format(script.module) or "NULL"
  local is_command = commands[script.path] == true
  print(("  {%q, %s, %s, code%d, sizeof code%d},"):format(script.path, module, is_command, index, index))
end
print "  {NULL, NULL, false, NULL, 0}};"

-- For `require "pgolua.testing"`, stock Lua looks in pgolua.so for luaopen_pgolua_testing.
for _, script in ipairs(scripts) do
  if script.module and script.module:find "^pgolua%.[%w_.]+$" then
    local entry = ("int luaopen_%s(lua_State *L)"):format(script.module:gsub("%.", "_"))
    print(("EXPORTED %s;\n%s { return embedded_require(L); }"):format(entry, entry))
  end
end
