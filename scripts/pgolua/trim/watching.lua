-- Passes the marker's events on to whoever watches a method or a type.

---@class pgolua.Watching
---@field private marker pgolua.Marker
---@field private uses table<pgolua.Item, pgolua.UseEvent[]> so far, for a listener that comes late
---@field private use_listeners table<pgolua.Item, fun(use: pgolua.UseEvent)[]>
---@field private type_listeners table<boolean, table<pgolua.Type, fun()[]>> by whether they wait for instances
---@field private at_rest fun()[]
local Watching = {}
Watching.__index = Watching

---@param marker pgolua.Marker
---@return pgolua.Watching
function Watching.new(marker)
  local self = { marker = marker, uses = {}, use_listeners = {}, at_rest = {} }
  self.type_listeners = { [true] = {}, [false] = {} }
  return setmetatable(self, Watching)
end

---Tells a listener of each use of a method, or each instance of a generic type, in the code that is kept.
---@param item pgolua.Method|pgolua.Type
---@param listener fun(use: pgolua.UseEvent)
function Watching:on_use(item, listener)
  self.uses[item], self.use_listeners[item] = self.uses[item] or {}, self.use_listeners[item] or {}
  table.insert(self.use_listeners[item], listener)
  self.marker:watch_uses(item)
  local earlier = self.uses[item]
  for index = 1, #earlier do
    listener(earlier[index])
  end
end

---@param type pgolua.Type
---@param is_instantiated boolean wait until it has instances, not only until it is kept
---@param listener fun()
function Watching:on_type(type, is_instantiated, listener)
  local listeners = self.type_listeners[is_instantiated]
  if not listeners[type] then
    listeners[type] = {}
    self.marker:watch_type(type, is_instantiated)
  end
  table.insert(listeners[type], listener)
end

---Calls a function once the uses of all that is watched by now have been told.
---@param action fun()
function Watching:after_search(action)
  table.insert(self.at_rest, action)
end

---@param events pgolua.MarkEvents
function Watching:serve(events)
  local due = self.at_rest
  self.at_rest = {}
  for _, use in ipairs(events.uses) do
    table.insert(self.uses[use.target], use)
    local listeners = self.use_listeners[use.target]
    for index = 1, #listeners do -- one that is added meanwhile has had this use already
      listeners[index](use)
    end
  end
  for _, event in ipairs(events.types) do
    local waiting = self.type_listeners[event.is_instantiated]
    local listeners = waiting[event.type]
    waiting[event.type] = nil
    for _, listener in ipairs(listeners) do
      listener()
    end
  end
  for _, action in ipairs(due) do
    action()
  end
end

return Watching
