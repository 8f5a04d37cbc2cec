local core = require "pgolua.core"
local files = require "support.files"
local process = require "support.process"

require "pgolua"
require "pgolua.native"

local annotations = require "packaging.api.annotations"

-- Userdata that only hold memory during one call, and that no script is given.
local HIDDEN = { json_document = true, retained_work = true, scan = true, size_work = true }
local STUB_NAMES = { mcmap = "McMap", mcbuilder = "McBuilder", fold_pass = "FoldPass" }

---The names of `core`'s functions in the stubs, and each class's parent and members. A class may span several files.
local function read_stubs()
  local functions, classes = {}, {}
  for _, path in ipairs(files.list("scripts/pgolua/stubs", "%.lua$")) do
    for _, declaration in ipairs((annotations(path))) do
      if declaration.kind == "class" then
        local class = classes[declaration.name] or { members = {} }
        classes[declaration.name], class.parent = class, class.parent or declaration.type
        for _, field in ipairs(declaration.fields) do
          class.members[field.name:match "[^?]+"] = true
        end
      elseif declaration.class then
        classes[declaration.class].members[declaration.name] = true
      elseif declaration.kind == "function" and declaration.table:find "^core" then
        functions[declaration.table .. "." .. declaration.name] = true
      end
    end
  end
  return functions, classes
end

local function has_member(classes, class, name)
  return class ~= nil and (class.members[name] or has_member(classes, classes[class.parent], name))
end

describe("The API reference", function()
  it("is up to date; if not, run `make api` #unsanitized", function()
    local written = process.output({ "lua5.4", "packaging/api/write.lua" }, { env = { LUA_PATH = "./?.lua;;" } })
    assert.is_true(written == files.read "docs/api.md")
  end)

  it("links only to what exists", function()
    local page, count = files.read "docs/api.md", 0
    for anchor in page:gmatch "%]%(#(type%-%w+)%)" do
      count = count + (page:find(('id="%s"'):format(anchor), 1, true) and 1 or error("no anchor " .. anchor))
    end
    for file in page:gmatch "%]%((%w+%.md)" do
      assert.is_true(files.exists("docs/" .. file), file)
    end
    assert.is_true(count > 100)
  end)

  it("leaves out the engine's plumbing", function()
    local page = files.read "docs/api.md"
    assert.is_nil(page:match "%f[%w]core%.%a+")
    for _, name in ipairs { "Plan", "FoldPass", "Marker", "Tables", "Temporary" } do
      assert.is_nil(page:match("</a>" .. name .. "\n"))
    end
    assert.matches("</a>Module\n", page)
  end)

  it("lists only functions that their modules have", function()
    local outline, missing, count = require "packaging.api.chapters", {}, 0
    for index, chapter in ipairs(require "packaging.api.reference") do
      local modules, names = { table.unpack(chapter.modules) }, {}
      for _, source in ipairs(outline[index]) do
        if source.as then
          names[source.as:match "^[^.]+"] = require(table.remove(modules, 1))
        end
      end
      for _, declaration in ipairs(chapter.functions) do
        local value = names
        for key in declaration.name:gmatch "[^.]+" do
          value = value and value[key]
        end
        missing[declaration.name], count = value == nil or nil, count + 1
      end
    end
    assert.same({}, missing)
    assert.is_true(count > 50)
  end)
end)

describe("The type stubs", function()
  local described, classes = read_stubs()

  it("have every function that C exposes, and no other", function()
    local exposed = {}
    for prefix, functions in pairs { ["core."] = core, ["core.json."] = core.json } do
      for name, value in pairs(functions) do
        exposed[prefix .. name] = type(value) == "function" or nil
      end
    end
    local unmatched = {}
    for name in pairs(exposed) do
      unmatched[name] = not described[name] and "has no stub" or nil
    end
    for name in pairs(described) do
      unmatched[name] = not exposed[name] and "does not exist" or nil
    end
    assert.same({}, unmatched)
  end)

  it("have every getter and method of every class", function()
    local missing, count = {}, 0
    for name in pairs(core.classes) do
      local class = debug.getregistry()["pgolua." .. name]
      local stub = classes["pgolua." .. (STUB_NAMES[name] or name:gsub("^%l", string.upper))]
      missing[name] = not stub and not HIDDEN[name] or nil
      for _, members in ipairs { class.getters, class.methods } do
        for member in pairs(stub and members or {}) do
          missing[name .. "." .. member], count = not has_member(classes, stub, member) or nil, count + 1
        end
      end
    end
    assert.same({}, missing)
    assert.is_true(count > 200)
  end)
end)
