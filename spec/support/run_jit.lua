-- `make jit RSP=FILE`: trims a self-contained program by ILLink's response file, and has the JIT check the result.
local hosted_jit = require "support.hosted_jit"

local result = hosted_jit.check(assert(arg[1], "usage: make jit RSP=FILE"), { table.unpack(arg, 2) })
io.stdout:write(result.stdout)
io.stderr:write(result.stderr)
os.exit(result.code, true)
