// A script's demands for kinds of member: of one type, of the kept types that derive from it, and of the types that
// those members hold. Each type remembers what was asked of it, so that a demand goes round a cycle only once.
#include "mark/marker.h"

#include "reflection/annotations.h"
#include "reflection/lineage.h"

static const char reflected[] = "is read by reflection, with";

static DemandedType *demanded(Marker *marker, Item type) {
  Demands *demands = &marker->demands;
  uint64_t *index = map_at(&demands->indexes, item_key(type));
  if (!*index) {
    VECTOR_PUSH(demands->types, (DemandedType){0});
    *index = demands->types.count;
  }
  return &demands->types.items[*index - 1];
}

static bool is_system_type(Item type) {
  while (item_owner(type).token) type = item_owner(type);
  const char *space = module_type_name(type.module, type.token).space;
  return strncmp(space, "System", 6) == 0 && (!space[6] || space[6] == '.');
}

static bool is_generic(Item type) { return rows_count(module_rows_of(type.module, GENERICPARAM_OWNER, type.token)); }

// A serializer takes these as they are, or refuses them; it does not look at the types of their members.
static bool is_opaque(Marker *marker, Item type) {
  for (size_t i = 0; i < COUNT_OF(marker->primitives); i++)
    if (item_equal(type, marker->primitives[i])) return true;
  Token base = module_token(type.module, TYPEDEF_EXTENDS, type.token);
  return type_is_enum(type) || module_type_is(type.module, base, "System", "MulticastDelegate") ||
         module_type_is(type.module, type.token, "System", "Type") ||
         strcmp(module_type_name(type.module, type.token).space, "System.Reflection") == 0;
}

// Its elements are its generic arguments, whatever its own members are.
static bool is_system_collection(Item type) {
  return is_system_type(type) && lineage_includes(type, "System.Collections", "IEnumerable");
}

static bool may_hold_anything(Marker *marker, Item type) {
  return item_equal(type, marker->primitives[ELEMENT_OBJECT]) ||
         module_type_is(type.module, type.token, "System", "ValueType") ||
         (!is_generic(type) && !is_opaque(marker, type) && is_system_collection(type));
}

static void demand_types(Marker *marker, Demand demand, Module *module, Cursor *cursor, uint32_t count,
                         uint32_t depth) {
  for (; count && !cursor->failed && depth < SIGNATURE_DEPTH_LIMIT; count--) {
    Bytes type = signature_type(cursor);
    Cursor inside = cursor_over(type);
    Element element = signature_peek(&inside);
    cursor_u8(&inside);
    if (element == ELEMENT_SZARRAY || element == ELEMENT_ARRAY || element == ELEMENT_BYREF) {
      demand_types(marker, demand, module, &inside, 1, depth + 1);
      continue;
    }
    demand.type = resolve_signature_type(module, type);
    if (demand.type.module) VECTOR_PUSH(marker->demands.queue, demand);
    if (element != ELEMENT_GENERICINST) continue;
    signature_type(&inside);
    demand_types(marker, demand, module, &inside, cursor_compressed(&inside), depth + 1);
  }
}

static void demand_member_types(Marker *marker, Demand demand, Item member) {
  uint32_t table = token_table(member.token);
  if (table != TABLE_FIELD && table != TABLE_PROPERTY && table != TABLE_METHOD) return;
  Item owner = item_owner(member);
  if (is_system_type(owner) && (table == TABLE_METHOD || is_opaque(marker, owner) || is_system_collection(owner)))
    return;
  Cursor cursor = cursor_over(signature_of(member.module, member.token));
  uint32_t count =
      table == TABLE_FIELD ? cursor_u8(&cursor) != 0 : signature_method_header(&cursor).parameter_count + 1;
  demand.from = item_key(member);
  demand_types(marker, demand, member.module, &cursor, count, 0);
}

// `class Lines : List<Line>` holds lines, though no member of its own says so.
static void demand_inherited_arguments(Marker *marker, Demand demand, Item type, Token parent) {
  Instantiation generics = instantiation_of(type.module, parent, NULL);
  Cursor cursor = cursor_over(generics.arguments);
  demand_types(marker, demand, type.module, &cursor, generics.count, 0);
}

static void keep_members(Marker *marker, Demand demand) {
  Item type = demand.type;
  ReflectionFindings findings = {0};
  uint32_t members = is_system_type(type) ? demand.members & MEMBERS_PUBLIC_KINDS : demand.members;
  reflection_find_members(marker->reflection, type, members, &marker->scratch, &findings);
  marker->current = demand.from = type.module->ships ? item_key(type) : demand.from;
  marker->premise = demand.premise;
  FOR_EACH (need, findings.needs) {
    mark(marker, need->item, need->kind == NEED_VISIBLE ? VISIBLE : KEPT, reflected);
    if (demand.options & DEMAND_RECURSIVE) demand_member_types(marker, demand, need->item);
  }
  VECTOR_FREE(findings.needs);
  for (uint32_t depth = 0;
       demand.options & DEMAND_RECURSIVE && type.module && !is_system_type(type) && depth < INHERITANCE_LIMIT;
       depth++, type = resolve_base(type)) {
    demand_inherited_arguments(marker, demand, type, module_token(type.module, TYPEDEF_EXTENDS, type.token));
    FOR_EACH_ROW (row, module_rows_of(type.module, INTERFACEIMPL_CLASS, type.token))
      demand_inherited_arguments(marker, demand, type, module_token(type.module, INTERFACEIMPL_INTERFACE, row));
  }
}

static void note_open(Marker *marker, Demand demand) {
  Item holder = program_item(marker->program, demand.from);
  VECTOR_PUSH(marker->events.open_demands, (OpenDemand){holder, demand.members, demand.cause});
}

static bool mentions_parameter(Cursor *cursor, uint32_t count, uint32_t number, uint32_t depth) {
  for (; count && !cursor->failed && depth < SIGNATURE_DEPTH_LIMIT; count--) {
    Cursor inside = cursor_over(signature_type(cursor));
    Element element = signature_peek(&inside);
    cursor_u8(&inside);
    if (element == ELEMENT_VAR && cursor_compressed(&inside) == number) return true;
    uint32_t parts = element == ELEMENT_SZARRAY || element == ELEMENT_ARRAY;
    if (element == ELEMENT_GENERICINST) {
      signature_type(&inside);
      parts = cursor_compressed(&inside);
    }
    if (mentions_parameter(&inside, parts, number, depth + 1)) return true;
  }
  return false;
}

static bool passes_parameter(Item child, Token named, Item parent, uint32_t number) {
  if (!item_equal(resolve_type(child.module, named), parent)) return false;
  Instantiation generics = instantiation_of(child.module, named, NULL);
  Cursor cursor = cursor_over(generics.arguments);
  return mentions_parameter(&cursor, generics.count, number, 0);
}

// The parent's generic arguments have been followed, but they say nothing of U in `class Pair<T, U> : Box<T>`.
static bool has_parameter_of_its_own(Item child, Item parent) {
  Module *module = child.module;
  uint32_t count = rows_count(module_rows_of(module, GENERICPARAM_OWNER, child.token));
  for (uint32_t number = 0; number < count; number++) {
    bool is_passed = passes_parameter(child, module_token(module, TYPEDEF_EXTENDS, child.token), parent, number);
    FOR_EACH_ROW (row, module_rows_of(module, INTERFACEIMPL_CLASS, child.token))
      is_passed |= passes_parameter(child, module_token(module, INTERFACEIMPL_INTERFACE, row), parent, number);
    if (!is_passed) return true;
  }
  return false;
}

// Facts are known only of what ships, so a demand on any other type rests on its cause.
static MarkFact demand_fact(Item type, Demand demand) {
  return type.module->ships ? row_mark(type, IS_DEMANDED) : demand.cause;
}

static void pass_to_child(Marker *marker, Demand demand, Item parent, Item child) {
  demand.type = child;
  demand.from = item_key(child);
  marker->premise = demand_fact(parent, demand);
  add_premise(marker, row_mark(child, KEPT));
  demand.premise = marker->premise;
  VECTOR_PUSH(marker->demands.queue, demand);
  if (demand.options & DEMAND_RECURSIVE && has_parameter_of_its_own(child, parent)) note_open(marker, demand);
}

static void apply(Marker *marker, Demand demand) {
  Item type = demand.type;
  if (demand.options & DEMAND_DERIVED && may_hold_anything(marker, type)) note_open(marker, demand);
  if (is_opaque(marker, type) || is_system_collection(type)) demand.options &= ~(uint32_t)DEMAND_DERIVED;
  marker->current = demand.from == item_key(type) ? demand.cause : demand.from;
  marker->premise = demand.premise;
  mark(marker, type, VISIBLE, marker->current >> 32 ? "holds" : "is a root");
  imply(marker, demand.premise = demand_fact(type, demand));
  DemandedType *state = demanded(marker, type);
  if (!(demand.members & ~state->members[demand.options]) && state->causes[demand.options]) return;
  state->members[demand.options] |= demand.members;
  state->causes[demand.options] = demand.cause;
  for (uint32_t link = demand.options & DEMAND_DERIVED ? state->first_child : 0; link;) {
    ChildLink child = marker->demands.children.items[link - 1];
    pass_to_child(marker, demand, type, child.type);
    link = child.next;
  }
  keep_members(marker, demand);
}

static void index_type(Marker *marker, Item type, uint32_t depth);

static void index_parent(Marker *marker, Item type, Token named, uint32_t depth) {
  Item parent = resolve_type(type.module, named);
  if (!parent.module) return;
  DemandedType *state = demanded(marker, parent);
  VECTOR_PUSH(marker->demands.children, (ChildLink){type, state->first_child});
  state->first_child = marker->demands.children.count;
  for (uint32_t options = DEMAND_DERIVED; options < COUNT_OF(state->members); options += 2)
    if (state->causes[options])
      pass_to_child(marker, (Demand){.members = state->members[options], options, state->causes[options]}, parent,
                    type);
  index_type(marker, parent, depth + 1);
}

static void index_type(Marker *marker, Item type, uint32_t depth) {
  if (!type.module || depth > INHERITANCE_LIMIT) return;
  DemandedType *state = demanded(marker, type);
  if (state->is_indexed) return;
  state->is_indexed = true;
  index_parent(marker, type, module_token(type.module, TYPEDEF_EXTENDS, type.token), depth);
  FOR_EACH_ROW (row, module_rows_of(type.module, INTERFACEIMPL_CLASS, type.token))
    index_parent(marker, type, module_token(type.module, INTERFACEIMPL_INTERFACE, row), depth);
}

void demands_follow(Marker *marker) {
  Demands *demands = &marker->demands;
  while (demands->has_derived && demands->indexed < marker->kept_types.count)
    index_type(marker, row_mark_item(marker, marker->kept_types.items[demands->indexed++]), 0);
  for (uint32_t i = 0; i < demands->queue.count; i++) apply(marker, demands->queue.items[i]);
  demands->queue.count = 0;
}

void marker_keep_members(Marker *marker, Item type, uint32_t members, uint32_t options, Cause cause) {
  marker->demands.has_derived |= options & DEMAND_DERIVED;
  VECTOR_PUSH(marker->demands.queue, (Demand){members, options, cause, type, cause, cause});
}
