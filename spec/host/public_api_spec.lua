-- A user can copy a stock command, format or rule file and change it, because it needs only what the reference lists.
local files = require "support.files"
local lfs = require "lfs"
local lpeg = require "lpeg"

local TOKENS
do
  local P, R, S, C = lpeg.P, lpeg.R, lpeg.S, lpeg.C
  local long = lpeg.Cmt("[" * C(P "=" ^ 0) * "[", function(text, start, level)
    return select(2, text:find("]" .. level .. "]", start, true)) + 1
  end)
  local function quoted(mark)
    return mark * ("\\" * P(1) + (1 - P(mark))) ^ 0 * mark
  end
  local comment = "--" * (long + (1 - P "\n") ^ 0)
  local word = (R("az", "AZ", "09") + "_") ^ 1
  TOKENS = lpeg.Ct((S " \t\r\n" + comment + C(long + quoted '"' + quoted "'" + word + 1)) ^ 0)
end

-- What may follow `require`, with its tokens set apart by spaces, for the name to be known without running the file.
local LITERAL_FORMS = { "^[\"']([%w_.]+)[\"']", "^%( [\"']([%w_.]+)[\"'] %)", "^, [\"']([%w_.]+)[\"'] %)" }

---The modules that some Lua source may load. Any way to load one that hides its name gives "?".
local function modules_in(source)
  local tokens, modules = TOKENS:match(source), {}
  for index, token in ipairs(tokens) do
    if token == "require" then
      local following, name = table.concat(tokens, " ", index + 1, math.min(index + 3, #tokens)), nil
      for _, form in ipairs(LITERAL_FORMS) do
        name = name or following:match(form)
      end
      modules[#modules + 1] = name or "?"
    elseif token == "package" then
      modules[#modules + 1] = "?"
    end
  end
  return modules
end

---Those in the table that opens the reference, and the libraries of others that the text above it offers.
local function listed_modules()
  local opening, listed = files.read("docs/api.md"):match "^(.-)\n## ", {}
  for cell in opening:gmatch "\n| %b[]%b() |([^|]*)" do
    for name in cell:gmatch "`(.-)`" do
      listed[name] = true
    end
  end
  for name in opening:gmatch '`require "(%w+)"`' do
    listed[name] = true
  end
  return listed
end

local function add_scripts(paths, folder, is_recursive)
  for name in lfs.dir(folder) do
    local path = folder .. "/" .. name
    if name:find "%.lua$" then
      paths[#paths + 1] = path
    elseif is_recursive and not name:find "^%." and lfs.attributes(path, "mode") == "directory" then
      add_scripts(paths, path, true)
    end
  end
end

describe("The stock commands, formats and rule files", function()
  it("require only modules that the API reference lists", function()
    local paths, listed, unlisted, count = {}, listed_modules(), {}, 0
    add_scripts(paths, "scripts", false)
    add_scripts(paths, "scripts/formats", true)
    add_scripts(paths, "rules", true)
    for _, path in ipairs(paths) do
      for _, name in ipairs(modules_in(files.read(path))) do
        count = count + 1
        if not listed[name] then
          unlisted[#unlisted + 1] = path .. ": " .. name
        end
      end
    end
    assert.same({}, unlisted)
    assert.is_true(count > 30)
  end)

  it("are held to a short list, all of which loads", function()
    local names = {}
    for name in pairs(listed_modules()) do
      names[#names + 1] = name
      assert.is_table(require(name), name)
    end
    table.sort(names)
    -- stylua: ignore
    assert.same({
      "lfs", "lpeg", "pgolua", "pgolua.check", "pgolua.command", "pgolua.edit", "pgolua.illink", "pgolua.native",
      "pgolua.policy", "pgolua.report", "pgolua.report.escape", "pgolua.rules", "pgolua.stats", "pgolua.testing",
      "pgolua.trace", "pgolua.trim",
    }, names)
  end)

  it("cannot hide a module from this check", function()
    assert.same({ "a", "b.c", "d" }, modules_in [[require "a"; require('b.c').f(); pcall(require, "d")]])
    for _, source in ipairs {
      'require("pgolua." .. name)',
      "require(name)",
      "require [[a]]",
      'pcall(require, "a" .. b)',
      "local load = require",
      'package.loaded["a"]',
    } do
      assert.same({ "?" }, modules_in(source), source)
    end
    assert.same({ "c" }, modules_in 'print "require \\"a\\" --" --[[ require "b" ]] require "c" -- require "d"')
  end)
end)
