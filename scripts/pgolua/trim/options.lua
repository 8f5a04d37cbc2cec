-- The options that say how to trim, for every command that runs a trim.
local options = {}

---@param parser any an argparse parser
---@param wanted string[]
---@return any parser one that takes every option, and passes on only those
local function filtered(parser, wanted)
  local ignored, filter = require "argparse"(), {}
  for _, kind in ipairs { "option", "flag" } do
    filter[kind] = function(_, name, ...)
      local taker = (" %s "):format(table.concat(wanted, " ")):find((" %s "):format(name), 1, true) and parser
        or ignored
      return taker[kind](taker, name, ...)
    end
  end
  return filter
end

---@param parser any an argparse parser
---@param only? string[]
function options.declare(parser, only)
  parser = only and filtered(parser, only) or parser
  parser
    :option("--mode", "auto: what is safe. full: all. partial: what is marked trimmable. fold: only blocks.", "auto")
    :choices { "auto", "fold", "partial", "full" }
  parser:option("--assume", "Promise no-plugins, or no-framework-names."):argname("ANSWER"):count "*"
  parser:option("--rules", "A Lua file of rules."):argname("F.lua"):count "*"
  parser:option("--substitutions", "A file of ILLink's substitution XML."):argname("F.xml"):count "*"
  parser:option("--descriptor", "A file of ILLink's descriptor XML."):argname("F.xml"):count "*"
  parser:option("--link-attributes", "A file of ILLink's link-attribute XML."):argname("F.xml"):count "*"
  parser:option("--feature", "Set a switch."):argname("NAME=true|false"):count "*"
  parser:option("--target", "Fold platform checks for one platform."):argname("RID")
  parser:option("--reference", "A folder of assemblies to resolve against."):argname("DIR"):count "*"
  parser:option("--native", "Which ReadyToRun code stays: keep (all that can), none, or a profile's."):argname "WHICH"
  parser:option("--policy", "Chooses from that profile, as for `pgolua profile`."):argname("POLICY"):count "*"
  parser:flag("--compile", "Run crossgen2 on what has no native code: whole, or that profile's methods.")
  parser:option("--crossgen", "The crossgen2 to run, in place of the NuGet cache's."):argname "PATH"
  parser:option("--keep-profile", "Keep every method that ran in a profile."):argname("FILE"):count "*"
  parser:option("--nowarn", "Hide these warnings."):argname("CODES"):count("*")
  parser:option("--warnaserror", "Fail on these, or on all."):argname("[CODES]"):count("*")
  parser:flag("--no-infer", "Take constants only from rules, not from method bodies.")
  parser:flag("--rewrite-all", "Rewrite even the assemblies in which nothing changed.")

  -- A bare --warnaserror gets its value, so that it cannot take an input for one.
  local parse = parser.pparse
  function parser.pparse(self, given)
    local arguments = table.move(given, 1, #given, 1, {})
    for index, argument in ipairs(given) do
      local following = given[index + 1] or ""
      if argument == "--" then
        break
      elseif argument == "--warnaserror" and following ~= "all" and not following:find "^IL%d[IL%d,; ]*$" then
        arguments[index] = "--warnaserror=all"
      end
    end
    return parse(self, arguments)
  end
end

---@param command pgolua.Command
---@return table<string, boolean>
local function read_features(command)
  local features = {}
  for _, text in ipairs(command.options.feature or {}) do
    local name, word = text:match "^(.+)=%s*(%a+)%s*$"
    local value = ({ ["true"] = true, ["false"] = false })[(word or ""):lower()]
    if value == nil then
      command:refuse(("--feature takes NAME=true or NAME=false, not '%s'"):format(text))
    end
    features[name] = value
  end
  return features
end

---@param command pgolua.Command
---@return pgolua.TrimSettings
function options.read(command)
  local given = command.options
  return {
    mode = given.mode,
    assume = given.assume,
    rules = given.rules,
    features = read_features(command),
    target = given.target,
    references = given.reference,
    substitutions = given.substitutions,
    descriptors = given.descriptor,
    link_attributes = given.link_attributes,
    native = given.native,
    policies = given.policy,
    compile = given.compile,
    crossgen = given.crossgen,
    keep_profiles = given.keep_profile,
    nowarn = given.nowarn,
    warnaserror = given.warnaserror,
    infer = not given.no_infer,
    rewrite_all = given.rewrite_all,
    jobs = given.jobs,
    warn = command:warner(),
  }
end

return options
