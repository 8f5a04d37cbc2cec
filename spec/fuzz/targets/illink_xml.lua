-- ILLink's substitutions, descriptors and link attributes, applied in a trim of a program without its framework.
local files = require "support.files"
local samples = require "fuzz.samples"
local trim = require "pgolua.trim"

local DOCUMENTS = {
  [[<!-- substitutions --><linker><assembly fullname="shop" feature="A" featurevalue="true" featuredefault="true">
  <type fullname="Shop.Build"><method signature="System.SByte Bias()" body="stub" value="-3" />
  <method name="Ratio" body="stub" value="1.5" /><method signature="System.String Name()" body="remove" /></type>
  <type fullname="Shop.Limits"><field name="MaxRetries" value="2" initialize="true" /></type>
  <resource name="terms.txt" action="remove" /></assembly></linker>]],
  [[<!-- descriptors --><linker><assembly fullname="shop, Version=1.0.0.0"><namespace fullname="Shop" />
  <type fullname="Shop.L*" preserve="fields" required="false" /><type fullname="Shop.Log">
  <property name="IsVerbose" accessors="get" /><method signature="System.Boolean get_IsVerbose()" /><event name="E" />
  <field signature="System.Int32 Most" /><type name="Inner" /></type></assembly></linker>]],
  [[<!-- link_attributes --><linker><assembly fullname="*"><type fullname="Shop.Flags">
  <attribute internal="RemoveAttributeInstances"><argument type="System.Object"><argument type="System.Int32">2
  </argument></argument></attribute></type></assembly><assembly fullname="shop"><type fullname="Shop.Flags">
  <method name="IsOn"><return /><parameter name="name"><attribute fullname="Shop.Flags" assembly="shop">
  <argument type="Shop.Channel">Stable</argument><property name="P">x</property></attribute></parameter></method>
  </type></assembly></linker>]],
}

local function seeds()
  return DOCUMENTS
end

local function start(folder)
  local references = files.mkdir(folder .. "/framework")
  files.write(references .. "/System.Runtime.dll", "")
  local inputs = { samples.copy(samples.shop(), folder) }
  return function(input)
    local kind = input:match "^<!%-%- (descriptors)" or input:match "^<!%-%- (link_attributes)" or "substitutions"
    local given = { files.write(folder .. "/given.xml", input) }
    trim.run({ inputs = inputs, references = { references }, mode = "full", jobs = 1, [kind] = given }):close()
  end
end

return { seeds = seeds, start = start, reads_in_lua = true }
