#include "graph/hierarchy.h"

#include "metadata/resolve.h"

// A generic interface can extend ever larger instances of itself.
enum { INTERFACE_LIMIT = 1024 };

// A type with the arguments that the type being linked gives it.
typedef struct {
  Item type;
  const Instantiation *generics;
} Instance;

typedef struct {
  Item type;
  GraphLinks *links;
  Arena *scratch;
  VECTOR(Instance) chain;      // the type itself, and then its bases
  VECTOR(Instance) interfaces; // those that it lists, and theirs
} Linker;

static void add_link(Linker *linker, Item from, Item to) {
  if (from.module && to.module && token_table(from.token) == token_table(to.token))
    VECTOR_PUSH(*linker->links, (GraphLink){.from = item_key(from), .to = item_key(to)});
}

static Instance instance_of(Linker *linker, Instance holder, Token named) {
  Instantiation *generics = ARENA_UNSET(linker->scratch, Instantiation, 1);
  *generics = instantiation_of(holder.type.module, named, holder.generics);
  return (Instance){resolve_type(holder.type.module, named), generics};
}

static bool same_instance(Instance left, Instance right) {
  if (!item_equal(left.type, right.type) || left.generics->count != right.generics->count) return false;
  for (uint32_t i = 0; i < left.generics->count; i++)
    if (!types_equal(instantiation_argument(left.generics, i), instantiation_argument(right.generics, i),
                     COMPARE_DEFINITIONS))
      return false;
  return true;
}

static void list_chain(Linker *linker) {
  linker->chain.count = 0;
  for (Instance level = {linker->type, NULL}; level.type.module && linker->chain.count < INHERITANCE_LIMIT;
       level = instance_of(linker, level, module_token(level.type.module, TYPEDEF_EXTENDS, level.type.token)))
    VECTOR_PUSH(linker->chain, level);
}

static void list_interfaces(Linker *linker, Instance holder) {
  FOR_EACH_ROW (row, module_rows_of(holder.type.module, INTERFACEIMPL_CLASS, holder.type.token)) {
    Instance listed = instance_of(linker, holder, module_token(holder.type.module, INTERFACEIMPL_INTERFACE, row));
    if (!holder.generics) add_link(linker, linker->type, listed.type);
    bool is_new = listed.type.module && linker->interfaces.count < INTERFACE_LIMIT;
    FOR_EACH (known, linker->interfaces) is_new = is_new && !same_instance(*known, listed);
    if (is_new) VECTOR_PUSH(linker->interfaces, listed);
  }
}

static Item find_virtual(Instance level, const char *name, Signature wanted, bool must_be_public) {
  Module *module = level.type.module;
  MemberSearch search = module_find_overloads(module, level.type.token, name, wanted, level.generics);
  for (Token method; (method = member_search_next(&search)) != 0;) {
    uint32_t flags = module_cell(module, METHOD_FLAGS, method);
    if (flags & METHOD_VIRTUAL && (!must_be_public || (flags & MEMBER_ACCESS) == MEMBER_PUBLIC) &&
        signatures_equal(wanted, (Signature){module, signature_of(module, method), level.generics},
                         COMPARE_DEFINITIONS))
      return (Item){module, method};
  }
  return (Item){0};
}

static void link_override(Linker *linker, Item method) {
  uint32_t flags = module_cell(method.module, METHOD_FLAGS, method.token);
  if (!(flags & METHOD_VIRTUAL) || flags & METHOD_NEW_SLOT) return;
  Signature own = {method.module, signature_of(method.module, method.token), NULL};
  Item base = {0};
  for (uint32_t i = 1; i < linker->chain.count && !base.module; i++)
    base = find_virtual(linker->chain.items[i], module_member_name(method.module, method.token), own, false);
  add_link(linker, method, base);
}

static bool implements_explicitly(Linker *linker, Instance level, Instance interface, Item slot) {
  Module *module = level.type.module;
  FOR_EACH_ROW (row, module_rows_of(module, METHODIMPL_CLASS, level.type.token)) {
    Token declaration = module_token(module, METHODIMPL_DECLARATION, row);
    if (item_equal(resolve_member(module, declaration), slot) &&
        same_instance(instance_of(linker, level, member_parent(module, declaration)), interface))
      return true;
  }
  return false;
}

// The nearest class decides, and there a MethodImpl comes before a method of the same name.
static void link_implementation(Linker *linker, Instance interface, Item slot) {
  if ((module_cell(slot.module, METHOD_FLAGS, slot.token) & (METHOD_VIRTUAL | MEMBER_STATIC)) != METHOD_VIRTUAL) return;
  Signature wanted = {slot.module, signature_of(slot.module, slot.token), interface.generics};
  FOR_EACH (level, linker->chain) {
    if (implements_explicitly(linker, *level, interface, slot)) return;
    Item found = find_virtual(*level, module_member_name(slot.module, slot.token), wanted, true);
    add_link(linker, found, slot);
    if (found.module) return;
  }
}

static void link_type(Linker *linker) {
  Module *module = linker->type.module;
  Token type = linker->type.token;
  add_link(linker, linker->type, resolve_base(linker->type));
  list_chain(linker);
  FOR_EACH_ROW (method, module_members(module, TYPEDEF_METHODS, type)) link_override(linker, (Item){module, method});
  FOR_EACH_ROW (row, module_rows_of(module, METHODIMPL_CLASS, type))
    add_link(linker, resolve_member(module, module_token(module, METHODIMPL_BODY, row)),
             resolve_member(module, module_token(module, METHODIMPL_DECLARATION, row)));
  linker->interfaces.count = 0;
  list_interfaces(linker, (Instance){linker->type, NULL});
  if (module_cell(module, TYPEDEF_FLAGS, type) & TYPE_INTERFACE) return;
  for (uint32_t i = 0; i < linker->interfaces.count; i++) {
    Instance interface = linker->interfaces.items[i];
    list_interfaces(linker, interface);
    FOR_EACH_ROW (slot, module_members(interface.type.module, TYPEDEF_METHODS, interface.type.token))
      link_implementation(linker, interface, (Item){interface.type.module, slot});
  }
}

typedef struct {
  Program *program;
  GraphLinks *found; // for each file
} Search;

static void link_file(void *context, uint32_t index, Worker *worker) {
  Search *search = context;
  const ProgramFile *file = search->program->files.items[index];
  Module *module = file->ships || file->key ? program_module(search->program, index) : NULL;
  if (!module) return;
  Linker linker = {.links = &search->found[index], .scratch = &worker->scratch};
  FOR_EACH_ROW (type, module_rows(module, TABLE_TYPEDEF)) {
    ArenaMark mark = arena_mark(linker.scratch);
    linker.type = (Item){module, type};
    link_type(&linker);
    arena_release(linker.scratch, mark);
  }
  VECTOR_FREE(linker.chain);
  VECTOR_FREE(linker.interfaces);
}

void hierarchy_build(Hierarchy *hierarchy, Program *program) {
  uint32_t count = program->files.count;
  Search search = {program, NEW(GraphLinks, count + 1)};
  pool_run(program->pool, count, 1, link_file, &search);
  links_index(&hierarchy->parents, program, search.found, count, true);
  links_index(&hierarchy->children, program, search.found, count, false);
  for (uint32_t i = 0; i < count; i++) VECTOR_FREE(search.found[i]);
  free(search.found);
}

void hierarchy_walk(const Hierarchy *hierarchy, Item start, bool goes_up, ItemKeys *found) {
  Map seen = {0};
  *map_at(&seen, item_key(start)) = 1;
  uint32_t next = found->count;
  for (Item item = start;; item = program_item(start.module->program, found->items[next++])) {
    LinkRun run = links_of(goes_up ? &hierarchy->parents : &hierarchy->children, item);
    FOR_EACH (link, run) {
      uint64_t key = goes_up ? link->to : link->from;
      if (!(*map_at(&seen, key))++) VECTOR_PUSH(*found, key);
    }
    if (next == found->count) break;
  }
  map_free(&seen);
}

void hierarchy_free(Hierarchy *hierarchy) {
  links_free(&hierarchy->parents);
  links_free(&hierarchy->children);
}
