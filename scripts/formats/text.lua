-- Text for people. Each command lays out its own.
---@type pgolua.Format
return {
  extension = ".txt",
  any = function(_, context)
    local text = table.concat(context.lines(), "\n")
    return text == "" and text or text .. "\n"
  end,
}
