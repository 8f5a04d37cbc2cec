// Runs StyLua, which npm has only as a library, with the settings in stylua.toml.
// usage: node .ci/stylua.cjs check|write FILE...
const fs = require("node:fs");
const stylua = require("@johnnymorganz/stylua");

const ENUMS = {
  syntax: stylua.LuaVersion,
  indent_type: stylua.IndentType,
  quote_style: stylua.QuoteStyle,
  call_parentheses: stylua.CallParenType,
};

// Formatting consumes its configuration, so each file needs a new one.
function configuration() {
  const config = stylua.Config.new();
  for (const [, key, text] of fs.readFileSync("stylua.toml", "utf8").matchAll(/^(\w+) = (.+)$/gm)) {
    const value = JSON.parse(text);
    config[key] = typeof value === "string" ? ENUMS[key][value] : value;
  }
  return config;
}

function complain(path, message) {
  console.error(`${path}: ${message}`);
  process.exitCode = 1;
}

const [mode, ...paths] = process.argv.slice(2);
for (const path of paths) {
  try {
    const source = fs.readFileSync(path, "utf8");
    const formatted = stylua.formatCode(source, configuration(), undefined, stylua.OutputVerification.None);
    if (formatted === source) continue;
    if (mode === "write") fs.writeFileSync(path, formatted);
    else complain(path, "not formatted; run `make format`");
  } catch (error) {
    complain(path, error);
  }
}
