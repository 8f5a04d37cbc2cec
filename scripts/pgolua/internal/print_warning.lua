-- Where a warning goes when the caller gave no `warn` function.

---@param message string
return function(message)
  io.stderr:write("pgolua: warning: ", message, "\n")
end
