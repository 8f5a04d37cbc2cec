-- The platform that pgolua itself runs on, read from its own ELF file.
local host = {}

-- By e_machine.
local ARCHITECTURES =
  { [3] = "x86", [40] = "arm", [62] = "x64", [183] = "arm64", [243] = "riscv64", [258] = "loongarch64" }
local MACHINE_OFFSET, HEAD_SIZE = 18, 4096

---@return pgolua.Rid
function host.platform()
  local file <close>, problem = io.open("/proc/self/exe", "rb")
  local head = (file or error("cannot tell this machine's platform: " .. problem, 0)):read(HEAD_SIZE)
  local machine = string.unpack("=I2", head, MACHINE_OFFSET + 1)
  local system = head:find("/ld-musl-", 1, true) and "linux-musl" or "linux"
  local architecture = ARCHITECTURES[machine] or ("elf%d"):format(machine)
  return { text = system .. "-" .. architecture, system = system, architecture = architecture }
end

return host
