-- Text for people. Each command lays out its own.
---@type pgolua.Format
return {
  extension = ".txt",
  any = function(_, context)
    return table.concat(context.lines(), "\n")
  end,
}
