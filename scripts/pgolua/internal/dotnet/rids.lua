-- Runtime identifiers, such as linux-musl-x64, and which of them the host may fall back to on a platform.
local rids = {}

---@class pgolua.Rid
---@field text string
---@field system string for a distribution or a version, the portable system that it is a kind of
---@field architecture? string

---@param words string
---@return table<string, true>
local function set_of(words)
  local set = {}
  for word in words:gmatch "%S+" do
    set[word] = true
  end
  return set
end

-- Each system, with the names that count as it. The host picks a distribution's or a version's assets before .NET 8,
-- with System.Runtime.Loader.UseRidGraph, or if the distribution built it; so those stay with their system's.
local NAMES = {
  ["win"] = "win win7 win8 win81 win10",
  ["osx"] = "osx",
  ["linux"] = "linux arch centos debian exherbo fedora gentoo linuxmint manjaro miraclelinux ol opensuse rhel rocky "
    .. "sles tizen ubuntu",
  ["linux-musl"] = "linux-musl alpine",
  ["linux-bionic"] = "linux-bionic android",
  ["freebsd"] = "freebsd",
  ["haiku"] = "haiku",
  ["illumos"] = "illumos omnios openindiana smartos",
  ["solaris"] = "solaris",
  ["ios"] = "ios iossimulator maccatalyst",
  ["tvos"] = "tvos tvossimulator",
  ["unix"] = "unix",
  ["browser"] = "browser",
  ["wasi"] = "wasi",
}
local SYSTEM_OF = {}
for system, names in pairs(NAMES) do
  for name in pairs(set_of(names)) do
    SYSTEM_OF[name] = system
  end
end
local NOT_UNIX = set_of "win browser wasi"
local ARCHITECTURES = set_of "x86 x64 arm armel armv6 arm64 loongarch64 mips64 ppc64le riscv64 s390x wasm"

---Gives nil for "any", and for an identifier of an unknown system.
---@param text string
---@return pgolua.Rid?
function rids.parse(text)
  local name, architecture = text:gsub("%-aot$", ""):match "^(.*)%-(%w+)$"
  if not ARCHITECTURES[architecture] then
    name, architecture = text:gsub("%-aot$", ""), nil
  end
  local system = SYSTEM_OF[name:gsub("%.[%d.]+$", "")]
  return system and { text = text, system = system, architecture = architecture }
end

---@param platform pgolua.Rid
---@param system string
---@return boolean
local function may_use_system(platform, system)
  if system == "unix" then
    return not NOT_UNIX[platform.system]
  elseif system == "linux" then
    return platform.system:find "^linux" ~= nil
  end
  return system == platform.system or (system == "linux-musl" and platform.text == "linux")
end

---Whether no host on a platform would choose the assets of an identifier. Plain "linux" stands for musl too.
---@param text string
---@param platform pgolua.Rid
---@return boolean
function rids.is_foreign(text, platform)
  local rid = rids.parse(text)
  if not rid then
    return false
  end
  local clashes = rid.architecture and platform.architecture and rid.architecture ~= platform.architecture
  return clashes or not may_use_system(platform, rid.system)
end

return rids
