local core = require "pgolua.core"
local files = require "support.files"
local process = require "support.process"

require "pgolua"
require "pgolua.native"

local reference = require "packaging.api.reference"

-- Userdata that only hold memory during one call, and that no script is given.
local HIDDEN = { json_document = true, scan = true, size_work = true }
local STUB_NAMES = { mcmap = "McMap", mcbuilder = "McBuilder", fold_pass = "FoldPass" }

local function members_of(type, names)
  for _, list in ipairs { type.fields, type.methods } do
    for _, member in ipairs(list) do
      names[member.name:match "[^?]+"] = true
    end
  end
  return type.type and members_of(reference.types[type.type], names) or names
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

  it("has a stub for every function that C exposes, and no other", function()
    local described, exposed = {}, {}
    for _, chapter in ipairs(reference.chapters) do
      for _, declaration in ipairs(chapter.functions) do
        described[declaration.name] = declaration.kind == "function" and declaration.name:find "^core%." and true or nil
      end
    end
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

  it("has a stub for every getter and method of every class", function()
    local missing, count = {}, 0
    for name in pairs(core.classes) do
      local class = debug.getregistry()["pgolua." .. name]
      local stub = reference.types["pgolua." .. (STUB_NAMES[name] or name:gsub("^%l", string.upper))]
      local described = stub and members_of(stub, {}) or {}
      missing[name] = not stub and not HIDDEN[name] or nil
      for _, members in ipairs { class.getters, class.methods } do
        for member in pairs(stub and members or {}) do
          missing[name .. "." .. member], count = not described[member] or nil, count + 1
        end
      end
    end
    assert.same({}, missing)
    assert.is_true(count > 200)
  end)
end)
