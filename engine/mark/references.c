// From references to what they name: signatures, generic instances, type names in text, and forwarders.
#include "mark/marker.h"

#include "base/bitset.h"

static const char as_argument[] = "has as a generic argument";

typedef struct {
  Marker *marker;
  Module *module;
  Cursor cursor;
  const char *reason;
  WorkerOutput *output; // on a worker: where the marks wait
} Walk;

static void found(Walk *walk, Item item, uint32_t bits, const char *reason) {
  if (walk->output)
    gather(walk->marker, walk->output, item, bits, reason);
  else
    mark(walk->marker, item, bits, reason);
}

static Item walk_type(Walk *walk, uint32_t bits, uint32_t depth);

// `generic` is the type or method that takes them. `new T()` needs the argument's constructor.
static void walk_arguments(Walk *walk, Item generic, uint32_t depth) {
  Rows parameters = generic.module ? module_rows_of(generic.module, GENERICPARAM_OWNER, generic.token) : (Rows){0};
  for (uint32_t count = cursor_compressed(&walk->cursor); count && !walk->cursor.failed; count--) {
    Item argument = walk_type(walk, VARIANT, depth + 1);
    Token parameter = rows_next(&parameters);
    if (!generic.module ||
        (parameter && module_cell(generic.module, GENERICPARAM_FLAGS, parameter) & GENERIC_DEFAULT_CONSTRUCTOR))
      found(walk, types_default_constructor(argument), KEPT, "needs, for a new() constraint,");
  }
}

static void walk_types(Walk *walk, uint32_t count, uint32_t depth) {
  for (; count && !walk->cursor.failed; count--) walk_type(walk, KEPT, depth);
}

// Gives the type's definition, if it is a class, a value type or an instance of one.
static Item walk_type(Walk *walk, uint32_t bits, uint32_t depth) {
  Cursor *cursor = &walk->cursor, start = *cursor;
  Element element = depth < SIGNATURE_DEPTH_LIMIT ? cursor_u8(cursor) : cursor_fail(cursor);
  Item type = {0};
  switch (element) {
  case ELEMENT_CMOD_REQD:
  case ELEMENT_CMOD_OPT:
    found(walk, (Item){walk->module, signature_token(cursor)}, KEPT, walk->reason);
    return walk_type(walk, bits, depth + 1);
  case ELEMENT_PTR:
  case ELEMENT_BYREF:
  case ELEMENT_SZARRAY:
  case ELEMENT_SENTINEL:
  case ELEMENT_PINNED: walk_type(walk, bits, depth + 1); break;
  case ELEMENT_ARRAY:
    walk_type(walk, VARIANT, depth + 1);
    *cursor = start;
    signature_type(cursor);
    break;
  case ELEMENT_VALUETYPE:
  case ELEMENT_CLASS: {
    Token token = signature_token(cursor);
    found(walk, (Item){walk->module, token}, bits, walk->reason);
    return resolve_type(walk->module, token);
  }
  case ELEMENT_VAR:
  case ELEMENT_MVAR: cursor_compressed(cursor); break;
  case ELEMENT_GENERICINST: walk_arguments(walk, type = walk_type(walk, bits, depth + 1), depth); break;
  case ELEMENT_FNPTR: walk_types(walk, signature_method_header(cursor).parameter_count + 1, depth + 1); break;
  default:
    if (!element_type_name(element)) cursor_fail(cursor); // emit/ reports it, if the row is written
    if (cursor->failed) break;
    type = walk->marker->primitives[element];
    found(walk, type, bits, walk->reason);
  }
  return type;
}

void references_mark_reflected(Marker *marker, Item member, bool only_result, const char *reason) {
  Walk walk = {marker, member.module, cursor_over(signature_of(member.module, member.token)), reason, NULL};
  uint32_t count = 1;
  if (token_table(member.token) == TABLE_FIELD)
    cursor_u8(&walk.cursor);
  else
    count += signature_method_header(&walk.cursor).parameter_count;
  for (count = only_result ? 1 : count; count && !walk.cursor.failed; count--) walk_type(&walk, IMPLEMENTS, 0);
}

static void walk_signature(Walk walk) {
  uint32_t kind = cursor_peek(&walk.cursor) & SIGNATURE_KIND;
  if (kind == SIGNATURE_FIELD || kind == SIGNATURE_LOCALS) cursor_u8(&walk.cursor);
  uint32_t count = kind == SIGNATURE_FIELD    ? 1
                   : kind == SIGNATURE_LOCALS ? cursor_compressed(&walk.cursor)
                                              : signature_method_header(&walk.cursor).parameter_count + 1;
  walk_types(&walk, count, 0);
}

void references_mark_column(Marker *marker, Item row, Column signature, const char *reason) {
  uint64_t *marked = marker->modules[row.module->index].marked_signatures;
  uint32_t offset = module_cell(row.module, signature, row.token);
  if (bitset_has(marked, offset) && !marker->options.records_reasons) return;
  bitset_add(marked, offset);
  walk_signature((Walk){marker, row.module, cursor_over(module_blob_at(row.module, offset)), reason, NULL});
}

void references_gather_signature(Marker *marker, Module *module, Bytes signature, WorkerOutput *output) {
  walk_signature((Walk){marker, module, cursor_over(signature), "has a local of", output});
}

static Module *forwarded_to(Module *module, Token forwarder) {
  return token_table(forwarder) == TABLE_EXPORTEDTYPE
             ? resolve_scope(module, module_token(module, EXPORTEDTYPE_IMPLEMENTATION, forwarder))
             : NULL;
}

Module *references_bypass_facades(Marker *marker, Module *scope, TypeName name) {
  for (uint32_t hops = 0; scope && scope->ships && hops < TYPE_NESTING_LIMIT; hops++) {
    Module *next = forwarded_to(scope, module_find_type(scope, 0, name));
    if (!next || !next->row_counts[TABLE_ASSEMBLY] || marker_action(marker, scope) == ACTION_COPY) break;
    scope = next;
  }
  return scope;
}

// The row that a reference or forwarder meets in the assembly that it will name: a definition, or a forwarder.
static Item first_hop(Marker *marker, Item type, uint32_t depth) {
  Token enclosing = module_enclosing(type.module, type.token);
  Item outer = {0};
  if (enclosing && depth < TYPE_NESTING_LIMIT) {
    outer = first_hop(marker, item_in_module(type, enclosing), depth + 1);
  } else if (!enclosing) {
    Column scope = token_table(type.token) == TABLE_TYPEREF ? TYPEREF_SCOPE : EXPORTEDTYPE_IMPLEMENTATION;
    outer.module = resolve_scope(type.module, module_token(type.module, scope, type.token));
    if (is_linked(marker, type.module))
      outer.module = references_bypass_facades(marker, outer.module, module_type_name(type.module, type.token));
  }
  Token row = outer.module ? module_find_type(outer.module, outer.token, module_type_name(type.module, type.token)) : 0;
  return row ? item_in_module(outer, row) : (Item){0};
}

void references_mark_forwarder(Marker *marker, Item type) {
  Item next = first_hop(marker, type, 0);
  if (token_table(next.token) == TABLE_EXPORTEDTYPE) mark(marker, next, KEPT, "is forwarded by");
}

static void mark_name_forwarders(Marker *marker, const ParsedTypeName *name, Module *scope) {
  Token row = scope ? module_find_type(scope, 0, name->outermost.name) : 0;
  for (const TypeNamePart *part = name->outermost.nested; token_table(row) == TABLE_EXPORTEDTYPE; part = part->nested) {
    mark(marker, (Item){scope, row}, KEPT, "names a type through");
    row = part ? module_find_type(scope, row, part->name) : 0;
    if (!part) break;
  }
}

static bool mark_parsed_name(Marker *marker, Module *context, const ParsedTypeName *name, bool can_change,
                             uint32_t bits, const char *reason) {
  Module *scope = type_name_scope(name, context);
  Module *kept =
      can_change && name->assembly.data ? references_bypass_facades(marker, scope, name->outermost.name) : scope;
  bool changes = kept != scope;
  Item type = type_name_resolve_in(name, scope);
  mark(marker, type, name->is_array ? bits | VARIANT : bits, reason);
  reaches_note_name(marker, context, type);
  mark_name_forwarders(marker, name, kept);
  for (const ParsedTypeName *argument = name->arguments; argument; argument = argument->next)
    changes |= mark_parsed_name(marker, context, argument, can_change, VARIANT, as_argument);
  return changes;
}

bool references_mark_name(Marker *marker, Module *context, Bytes text, bool can_change, uint32_t bits,
                          const char *reason) {
  const ParsedTypeName *name = type_name_parse(text, &marker->scratch);
  return name && mark_parsed_name(marker, context, name, can_change, bits, reason);
}

static void note_unresolved(Marker *marker, Item reference, Token type) {
  Module *module = reference.module;
  for (uint32_t depth = 0; module_enclosing(module, type) && depth < TYPE_NESTING_LIMIT; depth++)
    type = module_enclosing(module, type);
  Token scope = token_table(type) == TABLE_TYPEREF ? module_token(module, TYPEREF_SCOPE, type) : 0;
  Unresolved unresolved = {
      .user = item_in_module(reference, token_make(TABLE_MODULE, 1)), .reference = reference, .assembly = module->name};
  // A facade may be there, and the assembly that it forwards to not.
  Module *holder = module;
  for (uint32_t hops = 0; token_table(scope) == TABLE_ASSEMBLYREF && hops < TYPE_NESTING_LIMIT; hops++) {
    unresolved.assembly = module_text(holder, ASSEMBLYREF_NAME, scope);
    holder = resolve_scope(holder, scope);
    unresolved.assembly_is_missing = !holder;
    Token row = holder ? module_find_type(holder, 0, module_type_name(module, type)) : 0;
    scope = token_table(row) == TABLE_EXPORTEDTYPE ? module_token(holder, EXPORTEDTYPE_IMPLEMENTATION, row) : 0;
  }
  uint64_t *noted =
      map_at(&marker->noted_unresolved, hash_bytes(bytes_of_text(unresolved.assembly), module->index) | 1);
  if (!unresolved.assembly_is_missing || !(*noted)++) VECTOR_PUSH(marker->unresolved, unresolved);
}

static void follow_type_reference(Marker *marker, Item reference, uint32_t bits) {
  Item type = resolve_type(reference.module, reference.token);
  mark(marker, type, bits, NULL);
  if (!(bits & KEPT)) return;
  Token enclosing = module_enclosing(reference.module, reference.token);
  mark(marker, item_in_module(reference, enclosing), KEPT, "is nested in");
  if (!type.module) note_unresolved(marker, reference, reference.token);
  if (!is_linked(marker, reference.module) || !type.module) references_mark_forwarder(marker, reference);
}

static void follow_member_reference(Marker *marker, Item reference, uint32_t bits) {
  Module *module = reference.module;
  Item member = resolve_member(module, reference.token);
  mark(marker, member, bits, NULL);
  if (!(bits & KEPT)) return;
  Token parent = module_token(module, MEMBERREF_PARENT, reference.token);
  mark(marker, item_in_module(reference, parent), KEPT, "is a member of");
  references_mark_column(marker, reference, MEMBERREF_SIGNATURE, "has in its signature");
  if (member.module) arrays_follow_call(marker, member);
  if (member.module || !resolve_type(module, parent).module) return; // an array's, or its type is reported
  note_unresolved(
      marker, reference,
      token_table(parent) == TABLE_TYPESPEC ? signature_head(module_blob(module, TYPESPEC_SIGNATURE, parent)) : parent);
}

// ECMA-335 II.23.2.3, and the later convention that modifiers spell out.
static bool is_unmanaged(Bytes signature) {
  enum { CDECL = 0x1, FASTCALL = 0x4, UNMANAGED = 0x9 };
  uint32_t kind = signature.size ? signature.data[0] & SIGNATURE_KIND : 0;
  return (kind >= CDECL && kind <= FASTCALL) || kind == UNMANAGED;
}

void references_follow(Marker *marker, Item reference, uint32_t bits) {
  Module *module = reference.module;
  Walk walk = {.marker = marker, .module = module, .reason = as_argument};
  if (bits & KEPT) attributes_consider(marker, reference);
  switch (token_table(reference.token)) {
  case TABLE_TYPEREF: follow_type_reference(marker, reference, bits); break;
  case TABLE_MEMBERREF: follow_member_reference(marker, reference, bits); break;
  case TABLE_STANDALONESIG:
    references_mark_column(marker, reference, STANDALONESIG_SIGNATURE, NULL);
    if (is_unmanaged(signature_of(module, reference.token)))
      interop_mark_indirect(marker, module, signature_of(module, reference.token));
    break;
  case TABLE_TYPESPEC:
    walk.cursor = cursor_over(module_blob(module, TYPESPEC_SIGNATURE, reference.token));
    walk_type(&walk, bits, 0);
    break;
  case TABLE_METHODSPEC:
    mark(marker, item_in_module(reference, module_token(module, METHODSPEC_METHOD, reference.token)), bits, NULL);
    walk.cursor = cursor_over(bytes_from(module_blob(module, METHODSPEC_INSTANTIATION, reference.token), 1));
    if (bits & KEPT) walk_arguments(&walk, resolve_member(module, reference.token), 0);
    break;
  case TABLE_EXPORTEDTYPE:
    mark(marker, item_in_module(reference, token_make(TABLE_MODULE, 1)), KEPT, "is in");
    mark(marker, item_in_module(reference, module_enclosing(module, reference.token)), KEPT, "is nested in");
    references_mark_forwarder(marker, reference);
    break;
  default: break;
  }
}
