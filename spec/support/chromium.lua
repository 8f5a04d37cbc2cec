-- Runs headless Chromium: $CHROMIUM, or else chromium-headless-shell. It reaches nothing but files and loopback.
local csharp = require "support.csharp"
local files = require "support.files"
local process = require "support.process"

local chromium = {}

-- stylua: ignore
local FLAGS = {
  "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
  "--disable-component-update", "--disable-sync", "--no-proxy-server",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
}

---The command that starts it with a new profile.
function chromium.command()
  local as_root = process.output { "id", "-u" } == "0\n" and { "--no-sandbox" } or {}
  local browser = os.getenv "CHROMIUM" or "chromium-headless-shell"
  return { browser, "--user-data-dir=" .. files.temp_folder(), FLAGS, as_root }
end

---Runs a visit: a file of JavaScript that is given browser.js's `page` and these arguments. Returns what it does.
function chromium.visit(script, arguments)
  local json = require "dkjson"
  local command = { "node", "spec/support/browser.js", script, json.encode(arguments), chromium.command() }
  return json.decode(process.output(command, { timeout = 120 }))
end

---Serves a folder, opens its index.html, and returns the first text that the page posts to the server.
function chromium.visit_site(folder)
  local server = csharp.compile { name = "site-visit", sources = { "spec/support/SiteVisit.cs" } }
  return process.output { "dotnet", server, folder, chromium.command() }
end

return chromium
