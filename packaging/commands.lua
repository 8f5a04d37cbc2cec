-- The stock commands' parsers, for the man page and the shells' completion. Only the pgolua program can load this.
local Command = require "pgolua.command"
local argparse = require "argparse"
local core = require "pgolua.core"
local paths = require "pgolua.internal.files.paths"

---Runs a command as far as the reading of its arguments.
---@param path string
---@return any parser
local function parser_of(path)
  local parse = Command.parse
  ---@diagnostic disable-next-line: duplicate-set-field
  function Command.parse(command, ...)
    function command.parser.pparse(parser)
      error(parser)
    end
    return parse(command, ...)
  end
  local _, parser = pcall(function()
    assert(core.stock(path))()
  end)
  Command.parse = parse
  return type(parser) == "table" and parser or error(("%s has no parser: %s"):format(path, parser))
end

---ILLink's command line is not one that argparse can read, so its options come from the help.
---@return any parser
local function illink_parser()
  local usage = require "pgolua.illink.usage"
  local parser, seen = argparse("pgolua illink", usage:match "\n\n(.-)\n"), {}
  local kinds = "--%1-descriptors --%1-substitutions --%1-link-attributes"
  parser:argument("argument"):args "*"
  parser.help_text = usage
  for name in usage:gsub("%-%-(%a+)%-KIND", kinds):gmatch " (%-%-?%a[%a-]*)" do
    seen[name] = seen[name] or parser:flag(name)
  end
  return parser
end

---@param scripts string[] the paths of the stock commands
---@return {name: string, path: string, parser: any, runs?: string}[] commands `runs` names one that it stands for
return function(scripts)
  local commands = {}
  for index, path in ipairs(scripts) do
    local name = paths.stem(path)
    local parser = name == "illink" and illink_parser() or parser_of(path)
    local runs = parser._name:match "%S+$"
    commands[index] = { name = name, path = path, parser = parser, runs = runs ~= name and runs or nil }
    if runs ~= name then
      parser:description(("Run %s with the rules in %s."):format(runs, path))
    end
  end
  table.sort(commands, function(left, right)
    return left.name < right.name
  end)
  return commands
end
