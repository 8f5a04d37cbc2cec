// Identities as text.
#include "identity/identity.h"
#include "metadata/names.h"

static void print_list(Buffer *out, const Identities *ids, const Id *types, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    if (i) buffer_u8(out, ',');
    id_print(out, ids, types[i]);
  }
}

static void print_arguments(Buffer *out, const Identities *ids, const Id *types, uint32_t count) {
  if (!count) return;
  buffer_u8(out, '<');
  print_list(out, ids, types, count);
  buffer_u8(out, '>');
}

static void print_parameters(Buffer *out, const char *prefix, uint32_t first, uint32_t end) {
  for (uint32_t i = first; i < end; i++) buffer_format(out, "%c%s%u", i == first ? '<' : ',', prefix, i);
  if (first < end) buffer_u8(out, '>');
}

static uint32_t declared_arity(const Identities *ids, Id type) {
  uint32_t arity = 0;
  for (; id_is(ids, type, ID_NAMED); type = id_part(ids, type, PART_SCOPE))
    arity += names_stem(id_string(ids, id_part(ids, type, PART_TYPE_NAME))).arity;
  return arity;
}

// With `splits`, each level takes as many arguments as its name says: those given, or else the type's own parameters.
// Gives how many were taken.
static uint32_t print_levels(Buffer *out, const Identities *ids, Id type, bool splits, const Id *arguments) {
  const Id *parts = id_get(ids, type)->parts;
  uint32_t taken = 0;
  if (id_is(ids, parts[PART_SCOPE], ID_NAMED)) {
    taken = print_levels(out, ids, parts[PART_SCOPE], splits, arguments);
    buffer_u8(out, '/');
  }
  Bytes name = id_bytes(ids, parts[PART_TYPE_NAME]);
  Stem stem = splits ? names_stem((const char *)name.data) : (Stem){name.size, 0};
  names_dotted(out, id_bytes(ids, parts[PART_SPACE]), (Bytes){name.data, stem.size});
  if (arguments)
    print_arguments(out, ids, arguments + taken, stem.arity);
  else
    print_parameters(out, "!", taken, taken + stem.arity);
  return taken + stem.arity;
}

static void print_instance(Buffer *out, const Identities *ids, const Identity *instance) {
  Id definition = instance->parts[0];
  bool splits = declared_arity(ids, definition) == instance->count - 1;
  if (id_is(ids, definition, ID_NAMED))
    print_levels(out, ids, definition, splits, instance->parts + 1);
  else
    id_print(out, ids, definition);
  if (!splits) print_arguments(out, ids, instance->parts + 1, instance->count - 1);
}

static void print_named(Buffer *out, const Identities *ids, Id type) {
  const Id *parts = id_get(ids, type)->parts;
  if (!id_is(ids, parts[PART_SCOPE], ID_NAMED) && bytes_are(id_bytes(ids, parts[PART_SPACE]), "System") &&
      bytes_are(id_bytes(ids, parts[PART_TYPE_NAME]), "Decimal"))
    buffer_append_text(out, "decimal");
  else
    print_levels(out, ids, type, true, NULL);
}

static void print_method(Buffer *out, const Identities *ids, const Identity *method) {
  Id owner = method->parts[PART_OWNER], name = method->parts[PART_NAME];
  if (id_is(ids, owner, ID_NAMED))
    print_levels(out, ids, owner, true, NULL);
  else
    id_print(out, ids, owner);
  buffer_append_text(out, "::");
  if (id_is(ids, name, ID_TEXT))
    names_dotted(out, (Bytes){0}, id_bytes(ids, name));
  else
    id_print(out, ids, name);
  print_arguments(out, ids, method->parts + PART_ARGUMENTS, method->count - PART_ARGUMENTS);

  const Identity *signature = id_get(ids, method->parts[PART_SIGNATURE]);
  if (signature->kind != ID_SIGNATURE) return;
  if (method->count == PART_ARGUMENTS) print_parameters(out, "!!", 0, signature->number >> 8);
  buffer_u8(out, '(');
  print_list(out, ids, signature->parts + 1, signature->count - 1);
  buffer_u8(out, ')');
  // Conversions are the overloads that differ by their results alone.
  static const char *const conversions[] = {"op_Implicit", "op_Explicit", "op_CheckedExplicit"};
  for (size_t i = 0; i < COUNT_OF(conversions); i++) {
    if (!id_is(ids, name, ID_TEXT) || !bytes_are(id_bytes(ids, name), conversions[i])) continue;
    buffer_u8(out, ':');
    id_print(out, ids, signature->parts[0]);
  }
}

static void print_function(Buffer *out, const Identities *ids, const Identity *signature) {
  buffer_append_text(out, "delegate*<");
  print_list(out, ids, signature->parts + 1, signature->count - 1);
  if (signature->count > 1) buffer_u8(out, ',');
  id_print(out, ids, signature->parts[0]);
  buffer_u8(out, '>');
}

void id_print(Buffer *out, const Identities *ids, Id id) {
  const Identity *identity = id_get(ids, id);
  uint32_t number = identity->number;
  switch ((IdKind)identity->kind) {
  case ID_TEXT: buffer_append(out, id_bytes(ids, id)); return;
  case ID_NAMED: print_named(out, ids, id); return;
  case ID_CANON: buffer_append_text(out, "System.__Canon"); return;
  case ID_PRIMITIVE:
    buffer_append_text(out, names_keyword(number) ? names_keyword(number) : "System.TypedReference");
    return;
  case ID_WRAPPED:
    id_print(out, ids, identity->parts[0]);
    buffer_append_text(out, number == ELEMENT_PTR ? "*" : number == ELEMENT_BYREF ? "&" : "[]");
    return;
  case ID_ARRAY:
    id_print(out, ids, identity->parts[0]);
    buffer_append_text(out, number == 1 ? "[*" : "[");
    for (uint32_t i = 1; i < number; i++) buffer_u8(out, ',');
    buffer_u8(out, ']');
    return;
  case ID_INSTANCE: print_instance(out, ids, identity); return;
  case ID_VAR: buffer_format(out, "!%u", number); return;
  case ID_MVAR: buffer_format(out, "!!%u", number); return;
  case ID_MODIFIED:
  case ID_FUNCTION:
  case ID_LABEL: id_print(out, ids, identity->parts[identity->count - 1]); return;
  case ID_SIGNATURE: print_function(out, ids, identity); return;
  case ID_METHOD: print_method(out, ids, identity); return;
  case ID_ROW: buffer_format(out, "0x%08X", number); return;
  case ID_SLOT: buffer_format(out, "slot#%u", number); return;
  }
}
