-- One JSON object.

---@param result any
---@return string
local function encode(result)
  return require("pgolua.report.escape").json(result)
end

-- stylua: ignore
local NODE_KEYS = {
  "name", "kind", "path", "status", "bytes", "il", "metadata", "resources", "native", "other", "packed_bytes",
  "lacks_body", "growth", "heat", "children",
}

---@type pgolua.Format
return {
  extension = ".json",
  any = encode,
  report = function(report)
    local in_order = getmetatable(require("pgolua").json.object({}, NODE_KEYS))
    local function order(list)
      for _, node in ipairs(list) do
        order(setmetatable(node, in_order).children or {})
      end
    end
    order { report.totals }
    order(report.assemblies)
    return encode(report)
  end,
}
