-- Puts folded stacks and the files in page/ together as one HTML page.
local json = require("pgolua.core").json
local printable = require("pgolua.report.escape").printable

local flame_page = {}

---The tree of calls as three numbers for each node, a parent before its children: its depth, its name's place in
---`names`, and the samples whose leaf it is. page/flame.js reads them.
---@param stacks {frames: string[], samples: integer}[] in order, so that those with the same callers are together
---@return string[] names
---@return string nodes
local function tree_of(stacks)
  local names, places, numbers, last = {}, {}, {}, {}
  for _, stack in ipairs(stacks) do
    local frames, shared = stack.frames, 0
    while shared < #frames - 1 and frames[shared + 1] == last[shared + 1] do
      shared = shared + 1
    end
    for depth = shared + 1, #frames do
      local name = frames[depth]
      if not places[name] then
        places[name], names[#names + 1] = #names, printable(name)
      end
      numbers[#numbers + 1] = ("%d %d %d"):format(depth, places[name], depth == #frames and stack.samples or 0)
    end
    last = frames
  end
  return names, table.concat(numbers, " ")
end

---@param stacks {frames: string[], samples: integer}[]
---@param title string
---@return string
function flame_page.render(stacks, title)
  local names, nodes = tree_of(stacks)
  local data = json.encode { title = printable(title), names = names, nodes = nodes }
  local parts = {
    data = data:gsub("<", "\\u003c"), -- so that no name can end the element that holds the data
    style = require "pgolua.assets.flame.css",
    library = require "pgolua.assets.d3-hierarchy.js",
    script = require "pgolua.assets.flame.js",
  }
  return (require("pgolua.assets.flame.html"):gsub("{{(%a+)}}", parts))
end

return flame_page
