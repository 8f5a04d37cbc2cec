-- rules.keep.
local define = require "pgolua.rules.define"

return define.kind("keep", {
  roots = function(_, context)
    for _, item in ipairs(context:find()) do
      context:keep(item)
    end
  end,
})
