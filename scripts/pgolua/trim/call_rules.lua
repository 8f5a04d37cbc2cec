-- Rules that change a method's calls, and leave its body. The engine asks about each call, and this answers.
local paths = require "pgolua.internal.files.paths"
local values = require "pgolua.internal.values"

local call_rules = {}

---@class pgolua.RemovalOptions
---@field when? fun(call: pgolua.Call): any whether a call goes; all do by default
---@field effects? "keep"|"drop" what becomes of the effects in its arguments; they stay by default

---@class pgolua.Cause
---@field drops_effects? boolean
---@field answerers? table<boolean, table<pgolua.Method, pgolua.Answerer>> for removals, and for values

---@param question pgolua.Question
---@param on_unknown fun(index: integer) called when the rule reads an argument that is not constant
---@return pgolua.Call
local function call_of(question, on_unknown)
  local known = {}
  for index = 1, question.count do
    known[index] = question.arguments[index] ~= nil
  end
  local args = setmetatable({}, {
    __index = function(_, index)
      if known[index] == false then
        on_unknown(index)
      end
      return question.arguments[index]
    end,
    __len = function()
      return question.count
    end,
    __pairs = ipairs,
  })
  local call = { method = question.method, caller = question.caller, args = args, known = known }
  call.type_arguments, call.type = question.type_arguments, question.type
  return call
end

---@param decide function
---@param question pgolua.Question
---@return any answer
---@return string? reason why there is none
local function consult(decide, question)
  local unknown
  local ran, answer, reason = pcall(
    decide,
    call_of(question, function(index)
      unknown = unknown or index
    end)
  )
  -- An unknown argument reads as nil, so neither the answer nor an error then says anything about the real call.
  if unknown then
    return nil, ("its argument %d is not constant"):format(unknown)
  elseif not ran then
    error("the rule's function failed: " .. tostring(answer), 0)
  end
  return answer, type(reason) == "string" and reason:gsub("%z", "") or nil
end

---@param folding pgolua.Folding
---@param method pgolua.Method
---@param how "ask"|"remove"
---@param cause pgolua.Cause
---@param answerer pgolua.Answerer
---@return string? problem
local function register(folding, method, how, cause, answerer)
  local all = cause.answerers or { [true] = {}, [false] = {} }
  local own = all[how == "remove"]
  cause.answerers, own[method] = all, own[method] or answerer
  function cause.ask(question)
    local ran, answer, detail = pcall(all[question.is_removal][question.method], question)
    if not ran then
      error(("%s: %s: %s"):format(cause.where, question.method, answer), 0)
    end
    return answer, detail
  end
  require("pgolua.trim.known_effects").declare(folding)
  return (select(2, folding:substitute_calls(method, how, cause)))
end

---Has a function give the result of each call.
---@param folding pgolua.Folding
---@param method pgolua.Method
---@param decide function
---@param cause pgolua.Cause
---@return string? problem
function call_rules.answer(folding, method, decide, cause)
  if not values.can_answer(method) then
    return "no constant has its type, " .. method.type.name
  end
  return register(folding, method, "ask", cause, function(question)
    local answer, reason = consult(decide, question)
    if answer == nil or answer == values.skip then
      return answer, reason
    end
    local value, problem = values.fit(answer, assert(question.type))
    return problem and error(problem, 0) or value
  end)
end

---A Release build keeps `x` of `var x = Next(); Log(x);` on the stack, so only the symbols tell it from `Log(Next())`.
---@param question pgolua.Question
---@param options pgolua.RemovalOptions
---@return pgolua.Statement?
local function statement_of(question, options)
  local module = question.caller.module
  local pdb = paths.with_extension(module.path, ".pdb")
  local place = { method = question.caller, offset = question.offset }
  local statement = module:locate({ place }, paths.is_file(pdb) and pdb or nil)[1] --[[@as pgolua.Statement]]
  statement.loses_effects = options.effects == "drop"
  return statement.start and statement or nil
end

---@param folding pgolua.Folding
---@param method pgolua.Method
---@param options pgolua.RemovalOptions
---@param cause pgolua.Cause
---@return string? problem
function call_rules.remove(folding, method, options, cause)
  cause.drops_effects = cause.drops_effects or options.effects == "drop"
  return register(folding, method, "remove", cause, function(question)
    local goes, reason = true, nil
    if options.when then
      goes, reason = consult(options.when, question)
    end
    if not goes or goes == values.skip then
      return not reason and values.skip or nil, reason
    end
    return true, statement_of(question, options)
  end)
end

---@param options any
---@return string? problem
function call_rules.check_removal(options)
  if options ~= nil and type(options) ~= "table" then
    return "needs a table of options, not " .. values.show(options)
  end
  for name, value in pairs(options or {}) do
    if name ~= "when" and name ~= "effects" then
      return ("has no option %s; its options are when and effects"):format(values.show(name))
    elseif name == "when" and type(value) ~= "function" then
      return "needs a function for when, not " .. values.show(value)
    elseif name == "effects" and value ~= "keep" and value ~= "drop" then
      return 'needs "keep" or "drop" for effects, not ' .. values.show(value)
    end
  end
end

---An assembly that would have been copied is rewritten if it has such a call. Where that cannot be, the call is listed.
---@param folding pgolua.Folding
---@param would_copy fun(module: pgolua.Module): boolean
function call_rules.reach_copies(folding, would_copy)
  for module in folding.program:modules() do
    for _, note in ipairs((module.obstacle or would_copy(module)) and folding.pass:ruled_calls(module) or {}) do
      if folding.causes[note.cause].kind == "rule" and (module.obstacle or not folding.may_edit(module)) then
        note.reason = "its assembly is copied as it is"
        table.insert(folding.calls_in_copies, note)
      end
    end
  end
end

return call_rules
