std = "lua54"
max_line_length = 120
exclude_files = { "build" }

files["**/*_spec.lua"] = { std = "+busted" }

-- A variable that exists only to be closed is not unused.
ignore = { "211/_.*" }
