-- Seeded mutations through every fuzz target, which needs no libFuzzer. $FLIPS tries more.
local files = require "support.files"
local target = require "fuzz.target"

local ROUNDS = tonumber(os.getenv "FLIPS" or 120)
local EDGES = { "\0", "\1", "\x7F", "\x80", "\xFF", "\xFF\xFF", "\0\0\0\0", "\xFF\xFF\xFF\x7F", "\xFF\xFF\xFF\xFF" }

local function mutate(input, keeps_size)
  for _ = 1, math.random(4) do
    local from, at = math.random(#input + 1), math.random(#input + 1)
    local pieces = { string.char(math.random(0, 255)), EDGES[math.random(#EDGES)], input:sub(from, from + 7) }
    local piece = pieces[math.random(#pieces)]
    input = input:sub(1, at - 1) .. piece .. input:sub(at + (keeps_size and #piece or math.random(0, 8)))
  end
  return input
end

for _, name in ipairs(target.names()) do
  it(("The %s target accepts its seeds, and takes or refuses each mutation of them"):format(name), function()
    local loaded = target.load(name, files.temp_folder())
    local seeds = loaded.seeds()
    for index, seed in ipairs(seeds) do
      local accepted, refusal = loaded.try(seed)
      assert(accepted, ("seed %d: %s"):format(index, refusal))
    end
    for round = 1, ROUNDS do
      math.randomseed(round)
      local survived, problem = pcall(loaded.try, mutate(seeds[round % #seeds + 1], loaded.has_offsets))
      assert(survived, ("round %d: %s"):format(round, problem))
    end
  end)
end

it("Each of the api target's examples is a valid call", function()
  local examples, core, lfs = require "fuzz.api.examples", require "pgolua.core", require "lfs"
  local Pool, Choices = require "fuzz.api.pool", require "fuzz.api.choices"
  local folder = files.temp_folder()
  examples.save_files(folder)
  assert(lfs.chdir(folder))
  finally(function()
    assert(lfs.chdir(files.root))
  end)
  for key, example in pairs(examples.calls) do
    local pool <close> = Pool.new(Choices.new "")
    local class, name = key:match "(.*)%.(.*)"
    local result = (core.classes[class] or core)[name](table.unpack(example(pool)))
    assert(result ~= false and type(result) ~= "table", key .. " refused its example")
  end
end)
