-- Reads the response files that the SDK writes for ILLink, as far as specs need to.
local files = require "support.files"

local response_file = {}

---The assemblies that a response file gives to trim, without those that are only resolved against.
---@return string[] paths
function response_file.inputs(path)
  local text, paths = files.read(path), {}
  for reference in text:gmatch '%-reference "([^"]*)"' do
    local name = files.basename(reference):gsub("%.dll$", "")
    if not text:find(('--action skip "%s"'):format(name), 1, true) then
      paths[#paths + 1] = reference
    end
  end
  return paths
end

---@return table<string, boolean>
function response_file.switches(path)
  local switches = {}
  for name, value in files.read(path):gmatch "%-%-feature (%S+) (%a+)" do
    switches[name] = value:lower() == "true"
  end
  return switches
end

return response_file
