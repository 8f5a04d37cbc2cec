-- Runs commands given as lists of words, and captures what they print.
local process = {}

local DEFAULT_TIMEOUT_SECONDS = 300

local function quote(word)
  return "'" .. tostring(word):gsub("'", [['\'']]) .. "'"
end

local function flatten(command, words)
  for _, word in ipairs(command) do
    if type(word) == "table" then
      flatten(word, words)
    else
      words[#words + 1] = quote(word)
    end
  end
  return words
end

---A command as the shell would need it typed.
function process.command_line(command)
  return table.concat(flatten(command, {}), " ")
end

local function take(path)
  local file <close> = assert(io.open(path, "rb"))
  os.remove(path)
  return file:read "a"
end

local function shell_line(command, options)
  local words = { "exec", "timeout", "--foreground", quote(options.timeout or DEFAULT_TIMEOUT_SECONDS), "env" }
  for name, value in pairs(options.env or {}) do
    words[#words + 1] = quote(name .. "=" .. value)
  end
  local line = table.concat(flatten(command, words), " ")
  return options.cwd and ("cd " .. quote(options.cwd) .. " && " .. line) or line
end

---Runs a command; lists nested in it are spliced in. Death by a signal gives the code 128 + signal, a timeout 124.
---@param options? {cwd?: string, env?: table<string, string>, stdin?: string, timeout?: integer} stdin is a path
---@return {code: integer, stdout: string, stderr: string, command: string}
function process.run(command, options)
  options = options or {}
  local stdout, stderr = os.tmpname(), os.tmpname()
  local redirection = (" <%s >%s 2>%s"):format(quote(options.stdin or "/dev/null"), quote(stdout), quote(stderr))
  local _, how, code = os.execute(shell_line(command, options) .. redirection)
  return {
    code = how == "signal" and 128 + code or code,
    stdout = take(stdout),
    stderr = take(stderr),
    command = process.command_line(command),
  }
end

---Raises, with the start of the output, unless the command succeeded. Returns the result.
function process.check(result)
  if result.code ~= 0 then
    local output = (result.stderr .. result.stdout):sub(1, 3000)
    error(("%s\nexited with %d:\n%s"):format(result.command:sub(1, 600), result.code, output), 2)
  end
  return result
end

---Runs a command that must succeed, and returns its stdout.
function process.output(command, options)
  return process.check(process.run(command, options)).stdout
end

return process
