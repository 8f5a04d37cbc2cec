local pgo = require "pgolua"
local files = require "support.files"
local native = require "pgolua.native"
local nuget = require "support.nuget"
local till = require "native.till"

local function map_of(code, name)
  return code:map(till.body(code, name).number)
end

local function gc_points(map)
  local points = {}
  for entry in map:entries() do
    points[#points + 1] = entry.gc_map and map:live_at(entry.offset)
  end
  return points
end

local function inlined_into(code, name)
  local names = {}
  for _, pair in ipairs(code:inlining()) do
    names[#names + 1] = pair.inliner.name == name and pair.inlinee.name or nil
  end
  table.sort(names)
  return names
end

---A copy of an image in its folder, with some bytes replaced.
local function patched(image, at, bytes)
  local content = files.read(image)
  at = type(at) == "function" and at(content) or at
  return files.temp_file(files.basename(image), content:sub(1, at - 1) .. bytes .. content:sub(at + #bytes))
end

local function header_of(content)
  return (content:find("RTR\0", 1, true))
end

describe("a ReadyToRun image", function()
  local image = till.image()

  it("decodes only the method that an address needs", function()
    local code = native.open(image)
    local body = till.body(code, "Shop.Till::Total")
    assert.equal(0, code.mapped)
    assert.same({ body.number, 0, "prolog", 0 }, { code:lookup(body.address) })
    assert.equal(1, code.mapped)
    assert.equal(body.size - 1, select(2, code:lookup(body.address + body.size - 1)))
    assert.is_nil(code:lookup(body.address + body.size))
    assert.is_nil(code:lookup(body.address + (1 << 32)))
    assert.is_nil(code:lookup(-1))
  end)

  it("gives a body to each instantiation, and funclets to their method", function()
    local code, names = native.open(image), {}
    for body in code:bodies() do
      names[#names + 1] = body.method.definition.name == "Fill" and body.method.name:match "^(.-)%(" or nil
    end
    table.sort(names)
    local fill = "Shop.Till/Drawer<System.__Canon>::Fill"
    assert.same({ fill .. "<System.__Canon>", fill .. "<long>" }, names)
    local body = till.body(code, "Shop.Till::Guarded")
    local main, handler = table.unpack(code:parts(body.number))
    assert.same({ "main", "funclet", body.size }, { main.kind, handler.kind, main.size + handler.size })
    assert.equal(body.number, (code:lookup(handler.address)))
  end)

  it("says what was inlined, and that where is unknown", function()
    local code = native.open(image)
    assert.same({ "Discount", "Rounded" }, inlined_into(code, "Total"))
    local map = map_of(code, "Shop.Till::Total")
    assert.same({ il = true, gc = true, inlining = false, calls = false }, map.records)
    assert.same({ nil, "unknown" }, { map:chain_at(20) })
    assert.same({ "Discount", "Gross", "Rounded", "Tax" }, inlined_into(native.open((till.composite())), "Total"))
  end)

  for machine, path in pairs { x64 = image, arm64 = (till.arm64()) } do
    it("knows the live references of " .. machine .. " code", function()
      local code = native.open(path)
      assert.equal(machine, code.image.machine)
      local held = gc_points(map_of(code, "Shop.Till::Hold"))
      assert.same({ 2, 2, 0 }, { #held, #held[1], #held[2] })
      local pinned = gc_points(map_of(code, "Shop.Till::Pin"))[1]
      assert.same({ 1, true, "frame" }, { #pinned, pinned[1].pinned, pinned[1].base })

      -- Throughout the loop the one reference is in the first argument's register: rdi, or x0.
      local loop, checked = map_of(code, "Shop.Till::Length"), 0
      for offset = 0, loop.code_size - 1 do
        if loop:find(offset).il_offset == 4 then
          assert.same(
            { { register = machine == "x64" and 7 or 0, interior = false, pinned = false } },
            loop:live_at(offset)
          )
          checked = checked + 1
        end
      end
      assert.is_true(checked > 0)
      assert.same({ nil, "not a GC point" }, { loop:live_at(0) })
    end)
  end

  it("maps cold code as the rest of its method", function()
    local code = native.open((till.split()))
    local body, seen = till.body(code, "Shop.Till::Checked"), false
    assert.is_true(body.cold_address > body.address + body.size)
    for offset = 0, body.cold_size - 1 do
      local number, native_offset, il_offset = code:lookup(body.cold_address + offset)
      assert.same({ body.number, body.size + offset }, { number, native_offset })
      seen = seen or tonumber(il_offset) and body.method.definition:block_at(il_offset).first.operand == "second"
    end
    assert.is_true(seen)
    assert.same({ address = body.cold_address, size = body.cold_size, kind = "main" }, code:parts(body.number)[2])
  end)

  it("names what was inlined from outside its version bubble", function()
    assert.same({ "Discount", "Gross", "Rounded", "Tax" }, inlined_into(native.open((till.split())), "Total"))
  end)

  it("holds the counts that crossgen2 was told to embed", function()
    local counted, entry = till.counted()
    local code = native.open(counted)
    local embedded = code:embedded_profile()
    local found = embedded:entries()()
    assert.same({ 1, entry.name, entry.blocks, entry.edges }, { #embedded, found.name, found.blocks, found.edges })
    assert.equal(0, #native.open(image):embedded_profile())
  end)

  it("is refused, with the cause, when it is not one that we can read", function()
    local composite = till.composite()
    local stale = files.copy(files.dirname(composite), files.temp_folder())
    files.write(stale .. "/Stock.dll", files.read(till.il()))
    for message, path in pairs {
      ["ReadyToRun major version 17 is not supported"] = patched(image, function(content)
        return header_of(content) + 4
      end, "\17"),
      ["Till.dll: not a ReadyToRun image"] = till.il(),
      ["assembly %a+.dll is not beside it"] = patched(composite, 1, "M"),
      ["Stock.dll: not the build that .*composite.r2r.dll was compiled from"] = stale .. "/composite.r2r.dll",
      ["the file is empty"] = files.temp_file("empty.dll", ""),
    } do
      assert.error_matches(function()
        native.open(path)
      end, message)
    end
  end)

  it("gives errors, and no crash, when it is damaged", function()
    math.randomseed(5)
    local content, path, refused = files.read((till.split())), files.temp_folder() .. "/Till.dll", 0
    for _ = 1, tonumber(os.getenv "FLIPS") or 120 do
      local bytes = content
      for _ = 1, 6 do
        local at = math.random(#bytes)
        bytes = bytes:sub(1, at - 1) .. string.char(math.random(0, 255)) .. bytes:sub(at + 1)
      end
      files.write(path, bytes)
      local program <close> = pgo.program(1)
      local module = program:open(program:add(path, "Till", true))
      local is_read, problem = pcall(function()
        local code = native.of(module or error(path, 0))
        for body in code:bodies() do
          code:perfmap_name(body.number)
          code:parts(body.number)
          code:map(body.number):dump()
        end
        return { code:census(), code:inlining(), code:embedded_profile(), code:perfmap_header() }
      end)
      assert(is_read or problem:find(path, 1, true) == 1, problem)
      refused = refused + (not is_read and problem:find "malformed ReadyToRun" and 1 or 0)
    end
    assert.is_true(refused > 0)
  end)

  it("closes with its program, while its maps live on", function()
    local code = native.open(image)
    local map = map_of(code, "Shop.Till::Idle")
    code.program:close()
    assert.error_matches(function()
      code:lookup(0)
    end, "closed")
    assert.equal("code (closed)", tostring(code))
    assert.equal("Shop.Till::Idle()", tostring(map.method))
  end)
end)

describe("the framework of", function()
  for major, format in pairs { [8] = 9, [10] = 16 } do
    local pack = nuget.package("^microsoft%.netcore%.app%.runtime%.", major)
    local runtime = files.list(pack .. "/runtimes")[1]
    local paths = files.list(files.list(runtime .. "/lib")[1], "%.dll$")
    paths[#paths + 1] = files.list(runtime .. "/native", "CoreLib%.dll$")[1]

    it((".NET %d maps in full, and has the signatures that we compute #unsanitized"):format(major), function()
      local program <close>, images = pgo.program(1), 0
      for _, path in ipairs(paths) do
        local module = program:open(program:add(path))
        if module.is_ready_to_run then
          local code <close> = native.of(module)
          local header, census = code:perfmap_header(), code:census()
          assert.same({ format, header.stored_signature }, { code.image.major, header.signature }, path)
          -- The compiler marks a prolog in each method and funclet, and the GC info repeats each body's size.
          assert.equal(census.runtime_functions, census.prolog_bounds, path)
          assert.is_true(code:sizes().entries >= census.il_bounds, path)
          images = images + 1
        end
      end
      assert.is_true(images > 80)
    end)

    it((".NET %d has bounds that start instructions, and safe points that follow calls"):format(major), function()
      local path = files.list(files.list(runtime .. "/lib")[1], "^System%.Collections%.dll$")[1]
      local code, content, points = native.open(path), files.read(path), 0
      local shift = code:rva_of(#content // 4) - #content // 4
      for body in code:bodies() do
        local starts = {}
        for instruction in body.method.definition:instructions() do
          starts[instruction.offset] = true
        end
        for entry in code:map(body.number):entries() do
          assert(starts[entry.il_offset] or type(entry.il_offset) == "string", body.method.name)
          local after = body.address + entry.offset - shift
          local before = entry.gc_map and code.image.machine == "x64" and content:sub(after - 6, after)
          -- E8 and a distance, or FF with 2 in the middle bits of the next byte.
          assert(
            not before or before:find "\xE8....$" or before:find "\xFF[\x10-\x17\x50-\x57\x90-\x97\xD0-\xD7]",
            body.method.name
          )
          points = points + (entry.gc_map and 1 or 0)
        end
      end
      assert.is_true(points > 500)
      assert.is_true(#code:embedded_profile() > 10)
    end)
  end
end)
