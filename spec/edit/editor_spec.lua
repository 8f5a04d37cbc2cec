local dotnet = require "support.dotnet"
local edit = require "pgolua.edit"
local files = require "support.files"
local pgo = require "pgolua"
local till = require "edit.till"
local tools = require "support.tools"

local SAY = "call System.Console::WriteLine"

local function open()
  return edit.open(pgo.open(till.application()))
end

-- Saves into another copy of the application, and runs that.
local function run(editor)
  local path = till.application()
  assert.same({}, editor:save_all(files.dirname(path)))
  tools.verify(files.dirname(path))
  return dotnet.run(path), path
end

local function refusal(action, ...)
  local is_done, message = pcall(action, ...)
  assert.is_false(is_done)
  return message
end

describe("An editor", function()
  it("makes an application from nothing", function()
    local editor = edit.create("hello", { version = "2.1" })
    editor:add_type("public interface INamed"):add_method "public abstract string Name()"
    local box = editor:add_type "public sealed class Demo.Box<T> : INamed"
    box:add_field "private readonly T item"
    box:add_method(
      "public void .ctor(T item)",
      "ldarg this; call object::.ctor(); ldarg this; ldarg item; stfld Demo.Box<T>::item; ret"
    )
    box:add_method(
      "public virtual string Name()",
      "ldarg this; ldflda Demo.Box<T>::item; constrained. T; callvirt object::ToString(); ret"
    )
    local program = editor:add_type "static class Demo.Program"
    program:add_field("static long Data"):set_data(("<i8"):pack(77))
    editor:set_entry_point(program:add_method(
      "static int Main()",
      ([[
        local list: System.Collections.Generic.List<int>
        local index: int
        try guarded..caught catch System.FormatException caught..done
          newobj System.Collections.Generic.List<int>::.ctor(); stloc list
        again:
          ldloc list; ldloc index; callvirt System.Collections.Generic.List<int>::Add(int)  // or Add(T), or Add(!0)
          ldloc index; ldc.i4 1; add; dup; stloc index
          PADDING
          ldc.i4 5; blt.s again
          ldloc list; call System.Linq.Enumerable::Sum(System.Collections.Generic.IEnumerable<int>)
          newobj Demo.Box<int>::.ctor(T); callvirt INamed::Name; SAY(string)
          ldsfld Demo.Program::Data; SAY(long)
        guarded:
          ldstr "x"; call int::Parse(string); pop; leave done
        caught:
          callvirt System.FormatException::get_HResult(); pop; ldstr "caught é😀"; SAY(string); leave done
        done:
          ldc.i4.0; ret
      ]]):gsub("SAY", SAY):gsub("PADDING", ("nop;"):rep(200))
    ))
    local path = files.temp_folder() .. "/hello.dll"
    editor:save(path)
    dotnet.write_runtimeconfig(path)
    tools.verify(path, { "--long-branches" })
    assert.equal("10\n77\ncaught é😀\n", dotnet.run(path))
    local saved <close> = pgo.open(path)
    assert.equal("2.1.0.0", saved.version)
    for _, reference in ipairs(saved.references) do
      assert.not_matches("Private", reference.name)
    end
  end)

  it("refers by name where there is no framework", function()
    local editor, path = edit.create("bare", { framework = false }), files.temp_folder() .. "/bare.dll"
    editor:set_entry_point(
      editor:add_type("class Program"):add_method(
        "static void Main()",
        [[newobj [System.Runtime]System.Text.StringBuilder::.ctor()
        ldc.i4 42
        callvirt instance [System.Runtime]System.Text.StringBuilder::Append(int):class System.Text.StringBuilder
        call [System.Console]System.Console::WriteLine(object):void
        ret]]
      )
    )
    editor:save(path)
    dotnet.write_runtimeconfig(path)
    assert.equal("42\n", dotnet.run(path))
  end)

  it("changes flags, bases, constants, attributes and resources, and other methods keep their lines", function()
    local editor = open()
    editor:find("Till.Unused"):remove()
    editor
      :find("Till.Receipt")
      :set_flags("public sealed")
      :set_base("Till.Proxy")
      :add_attribute("System.AttributeUsageAttribute", { "Method", AllowMultiple = true })
    editor:find("Till.Limits::Most"):set_constant(12)
    editor.assembly:add_attribute("System.Reflection.AssemblyMetadataAttribute", { "key", "value" })
    assert.equal(1, editor.assembly:remove_attributes "System.Diagnostics.DebuggableAttribute")
    editor.assembly:add_attribute("System.Diagnostics.DebuggableAttribute::.ctor(bool,bool)", { true, true })
    editor:set_resource("old.txt", "new\0bytes")
    editor:remove_resource "gone.txt"
    editor:find("Till.Program::Extra"):set_body(([[
      ldtoken Till.Receipt; call System.Type::GetTypeFromHandle; dup
      callvirt System.Type::get_BaseType(); SAY(object)
      call System.Reflection.CustomAttributeData::GetCustomAttributes(System.Reflection.MemberInfo)
      call System.Linq.Enumerable::First<object>(System.Collections.Generic.IEnumerable<TSource>)
      SAY(object); ret]]):gsub("SAY", SAY))
    local printed, path = run(editor)
    local usage = "[System.AttributeUsageAttribute((System.AttributeTargets)64, AllowMultiple = True)]"
    assert.equal("Till.Proxy\n" .. usage .. "\n" .. till.OUTPUT, printed)
    local saved <close> = pgo.open(path)
    assert.is_nil(saved:types "Till.Unused"())
    assert.is_true(saved:types "Till.Receipt"().is_sealed and saved:types "Till.Receipt"().is_public)
    assert.equal(12, saved:fields "Till.Limits::Most"().value)
    assert.same({ "key", "value" }, saved:attributes "System.Reflection.AssemblyMetadataAttribute"().arguments)
    assert.same({ 1, "new\0bytes" }, { #saved.resources, saved:read_resource(saved.resources[1].token) })
  end)

  it("renames in every module that refers to the item", function()
    local editor = open()
    local store = editor:open "store"
    store:find("Store.Shelf<T>::Describe<U>(U)"):rename "Tell"
    store:find("Store.Shelf<T>::Item"):rename "Thing"
    store:find("Store.Shelf<T>/Row"):rename "Line"
    store:find("Store.Shelf<T>"):rename "Depot.Rack"
    editor:find("Till.Proxy"):rename("Till." .. ("Long"):rep(40))
    assert.equal("Depot.Rack<T>::Tell<U>(U)", tostring(store:find "Depot.Rack<T>::Tell"))
    assert.equal(till.OUTPUT:gsub("Row", "Line"):gsub("Proxy", ("Long"):rep(40)), (run(editor)))
    assert.matches(
      "cannot be renamed",
      refusal(editor:find("Till.Apple::Price").rename, editor:find "Till.Apple::Price", "X")
    )
    assert.matches(
      "exists already",
      refusal(editor:find("Till.Apple").rename, editor:find "Till.Apple", "Till.Receipt")
    )
  end)

  it("imports a handle as the reference that the module has already", function()
    local module <close> = pgo.open(till.application())
    local editor, now = edit.open(module), module.program:methods "Store.Clock::Now"()
    assert.equal(now, module:resolve(editor:import(now)))
    assert.equal(editor:import(now), editor:import "Store.Clock::Now()")
  end)

  for name, complaint in pairs {
    ["Till.Program::IsOpen"] = "Till.Program::IsOpen() was removed, but Till.Program::Main() uses it at IL_0007",
    ["Till.Program::Main"] = "the assembly uses it as its entry point",
    ["Till.Proxy"] = "Till.Proxy was removed, but Till.Apple uses it in an attribute",
    ["Till.Apple::Price"] = "Till.Apple uses it to implement an abstract method",
    ["Store.Priced"] = "Store.Priced was removed, but [till]Till.Apple uses it",
    ["Store.Shelf<T>::Item"] = "but [till]Till.Program::Main() uses it",
    ["Store.Coin"] = "but [till]Till.Fakes::Doubled(Store.Coin&) uses it",
  } do
    it("will not save without " .. name .. ", and names what uses it", function()
      local editor, folder = open():open(name:match("%w+"):lower()), files.temp_folder()
      editor:find(name):remove()
      assert.matches(complaint, refusal(editor.save, editor, folder .. "/out.dll"), 1, true)
      assert.same({}, files.list(folder))
    end)
  end

  it("will not lose a member that an attribute sets by name", function()
    local editor = edit.create "tagged"
    local tag = editor:add_type "public class Tag : System.Attribute"
    tag:add_method("public void .ctor(object[])", "ret")
    local level = tag:add_field "public int Level"
    editor:add_type("class User"):add_attribute("Tag", { { 1, "two", pgo.null }, Level = 3 })
    local path = files.temp_folder() .. "/tagged.dll"
    editor:save(path)
    local saved <close> = pgo.open(path)
    local use = saved:types "User"():attributes "Tag"()
    assert.same({ { { 1, "two", pgo.null } }, { Level = 3 } }, { use.arguments, use.named })
    assert.matches("sets it by its name", refusal(level.rename, level, "Rank"))
    level:remove()
    assert.matches("Tag::Level was removed, but User uses it in an attribute", refusal(editor.save, editor, path))
  end)

  it("lets a member go with its last user, or be replaced by its like", function()
    local editor = open()
    local store = editor:open "store"
    store:find("Store.Clock::Stamp"):remove()
    store:find("Store.Clock"):add_method("public static string Stamp()", 'ldstr "anew"; ret')
    for _, name in ipairs { "get_Count", "set_Count", "'<Count>k__BackingField'" } do
      editor:find("Till.Unused::" .. name):remove()
    end
    local printed, path = run(editor)
    assert.matches("anew real", printed)
    local saved <close> = pgo.open(path)
    assert.is_nil(saved:properties "Till.Unused::*"())
  end)

  it("never replaces an input, and saves no method that lacks its body", function()
    local path = till.application()
    local editor, bytes = edit.open(pgo.open(path)), files.read(path)
    assert.matches("would replace this input", refusal(editor.save, editor, path))
    assert.equal(bytes, files.read(path))
    local receipt = editor:find "Till.Receipt"
    assert.matches("IL line 1", refusal(receipt.add_method, receipt, "void Print()", "pop"))
    receipt:add_method "void Print()"
    assert.matches("Print() has no body", refusal(editor.save, editor, files.temp_folder() .. "/a.dll"), 1, true)
  end)
end)
