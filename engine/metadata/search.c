#include "metadata/search.h"

#include "base/map.h"
#include "metadata/names.h"
#include "metadata/program.h"
#include "metadata/resolve.h"
#include "os/system.h"

bool glob_matches(Glob glob, Bytes text) {
  Bytes first = glob.pieces[0], last = glob.pieces[glob.count - 1];
  if (glob.count == 1) return bytes_equal(first, text);
  if (first.size + last.size > text.size || !bytes_equal(first, bytes_slice(text, 0, first.size)) ||
      !bytes_equal(last, bytes_from(text, text.size - last.size)))
    return false;
  Bytes rest = bytes_slice(text, first.size, text.size - first.size - last.size);
  for (const Bytes *piece = glob.pieces + 1; piece < glob.pieces + glob.count - 1; piece++) {
    const uint8_t *at = system_find(rest, *piece);
    if (!at) return false;
    rest = bytes_from(rest, (size_t)(at - rest.data) + piece->size);
  }
  return true;
}

// A name may itself hold dots, so each dot is tried as the end of the namespace.
static Token find_level(Module *module, Token enclosing, char *text) {
  for (char *dot = text + strlen(text); dot-- > text;) {
    if (*dot != '.') continue;
    *dot = 0;
    Token type = module_find_type(module, enclosing, (TypeName){text, dot + 1});
    *dot = '.';
    if (type) return type;
  }
  return module_find_type(module, enclosing, (TypeName){"", text});
}

// And it may hold slashes.
static Token find_nested(Module *module, Token enclosing, char *text) {
  for (char *slash = strchr(text, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = 0;
    Token outer = find_level(module, enclosing, text);
    *slash = '/';
    Token type = token_table(outer) == TABLE_TYPEDEF ? find_nested(module, outer, slash + 1) : 0;
    if (type) return type;
  }
  return find_level(module, enclosing, text);
}

void search_types(Module *module, Glob glob, U32Vector *found) {
  Buffer name = {0};
  if (glob.count == 1) {
    buffer_append(&name, glob.pieces[0]);
    buffer_u8(&name, 0);
    Token type = find_nested(module, 0, (char *)name.data);
    if (token_table(type) == TABLE_TYPEDEF) VECTOR_PUSH(*found, type);
  } else {
    buffer_reserve(&name, 1);
    FOR_EACH_ROW (type, module_rows(module, TABLE_TYPEDEF)) {
      name.size = 0;
      names_full(&name, module, type);
      if (glob_matches(glob, buffer_view(&name))) VECTOR_PUSH(*found, type);
    }
  }
  buffer_free(&name);
}

void search_members(Module *module, Token type, Table table, Glob glob, U32Vector *found) {
  if (glob.count == 1 && (table == TABLE_FIELD || table == TABLE_METHOD)) {
    MemberSearch search = module_find_member(module, type, table, (const char *)glob.pieces[0].data);
    for (Token member; (member = member_search_next(&search)) != 0;) VECTOR_PUSH(*found, member);
    return;
  }
  Rows rows = table == TABLE_PROPERTY ? module_properties(module, type)
              : table == TABLE_EVENT  ? module_events(module, type)
                                      : module_members(module, schema_list_of(table), type);
  FOR_EACH_ROW (member, rows)
    if (glob_matches(glob, bytes_of_text(module_member_name(module, member)))) VECTOR_PUSH(*found, member);
}

enum { IS_ANCESTOR = 1, IS_VISITED = 2, DESCENDS = 4 };

static bool descends(Map *states, Item type, uint32_t depth);

static bool leads_to_ancestor(Map *states, Item parent, uint32_t depth) {
  return parent.module && (map_get(states, item_key(parent)) & IS_ANCESTOR || descends(states, parent, depth + 1));
}

static bool descends(Map *states, Item type, uint32_t depth) {
  uint64_t *state = map_at(states, item_key(type));
  if (*state & IS_VISITED || depth > INHERITANCE_LIMIT) return *state & DESCENDS;
  *state |= IS_VISITED; // a damaged file may make a type its own base
  bool does = leads_to_ancestor(states, resolve_base(type), depth);
  FOR_EACH_ROW (row, module_rows_of(type.module, INTERFACEIMPL_CLASS, type.token)) {
    Token interface = module_token(type.module, INTERFACEIMPL_INTERFACE, row);
    does = does || leads_to_ancestor(states, resolve_type(type.module, interface), depth);
  }
  if (does) *map_at(states, item_key(type)) |= DESCENDS;
  return does;
}

void search_descendants(Module *module, const Item *ancestors, uint32_t count, U32Vector *found) {
  Map states = {0};
  for (uint32_t i = 0; i < count; i++) *map_at(&states, item_key(ancestors[i])) = IS_ANCESTOR;
  FOR_EACH_ROW (type, module_rows(module, TABLE_TYPEDEF))
    if (descends(&states, (Item){module, type}, 0)) VECTOR_PUSH(*found, type);
  map_free(&states);
}
