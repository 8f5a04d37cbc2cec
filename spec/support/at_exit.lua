-- Runs clean-up actions, newest first, when the interpreter closes.
-- The list lives in the registry because Busted reloads modules for each spec file.
local registry = debug.getregistry()

registry.spec_exit_actions = registry.spec_exit_actions
  or setmetatable({}, {
    __gc = function(actions)
      for index = #actions, 1, -1 do
        pcall(actions[index])
      end
    end,
  })

---@param action fun()
return function(action)
  table.insert(registry.spec_exit_actions, action)
end
