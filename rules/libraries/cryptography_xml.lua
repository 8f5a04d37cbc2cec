-- System.Security.Cryptography.Xml, with which ASP.NET Core protects its keys. A document names its algorithms, and any
-- name may be a type's. But each object that is made from one is cast to one of a few classes.
local rules = require "pgolua.rules"

local CRYPTOGRAPHY = "System.Security.Cryptography."
local BASES = {
  "AsymmetricSignatureDeformatter",
  "AsymmetricSignatureFormatter",
  "HashAlgorithm",
  "SignatureDescription",
  "SymmetricAlgorithm",
  "Xml.KeyInfoClause",
  "Xml.Transform",
}
local FINDERS = { "CryptoHelpers", "DSASignatureDescription", "RSAPKCS1SignatureDescription", "SignedXml" }

return rules.library(CRYPTOGRAPHY .. "Xml", { from = "8", below = "12" }, function(module)
  local list = {}
  for _, base in ipairs(BASES) do
    list[#list + 1] = rules.keep("[*]*", { derives_from = CRYPTOGRAPHY .. base, members = "public_constructors" })
  end
  for _, finder in ipairs(FINDERS) do
    list[#list + 1] = rules.harmless(CRYPTOGRAPHY .. "Xml." .. finder, "names")
  end
  return module.ships and list or nil
end)
