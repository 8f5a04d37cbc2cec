-- What the reference leaves out, although a public module or class holds it: only the library's own files call these.
return {
  -- With every function, method and field that takes or gives one.
  types = {
    "pgolua.FoldPass",
    "pgolua.Marker",
    "pgolua.Pattern",
    "pgolua.Plan",
    "pgolua.Selector",
    "pgolua.Tables",
    "pgolua.View",
    "pgolua.Workspace",
  },
  functions = {
    "Code:add_to_profile",
    "Code:perfmap_header",
    "Code:perfmap_name",
    "Module:locate",
    "Profile:to_ibc",
    "Profile:to_mibc",
    "Program:add_archive",
    "Program:has",
    "Program:measure",
    "Program:read_member",
    "Trace:use",
    "policy.is",
    "trace.warner",
  },
}
