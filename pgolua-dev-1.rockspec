-- For `luarocks make` in a checkout. `make rockspec` writes a copy that fetches the source from a git URL.
rockspec_format = "3.0"
package = "pgolua"
version = "dev-1"
source = { url = "git+file://." }
description = { summary = "Read, analyse and rewrite compiled .NET programs from Lua" }
supported_platforms = { "linux" }
-- The C module loads these. The build also needs the packages that `.ci/install build` installs.
dependencies = { "lua >= 5.4, < 5.5", "lpeg", "luafilesystem" }
build = {
  type = "make",
  build_pass = false,
  install_variables = { PREFIX = "$(PREFIX)", BINDIR = "$(BINDIR)", LUA_CMODDIR = "$(LIBDIR)" },
  copy_directories = {},
}
