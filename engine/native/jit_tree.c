#include "native/jit_tree.h"

#include "il/decode.h"
#include "metadata/lookup.h"
#include "trace/definitions.h"

// Later runtimes report uninitialized memory for the IL offset of an inlined call.
enum { LAST_RUNTIME_WITH_CALL_SITES = 8 };
enum { INLINE_DEPTH_LIMIT = 1000 }; // the JIT's own, at its highest setting

#define NO_PARENT UINT32_MAX

typedef struct {
  const TraceCatalog *catalog;
  const RichNode *nodes;
  uint32_t count, *parents;
  Arena scratch;
} Tree;

static bool has_call_site(const Tree *tree, uint32_t node) {
  uint32_t runtime = tree->catalog->runtime.major;
  return runtime && runtime <= LAST_RUNTIME_WITH_CALL_SITES && tree->nodes[node].il_offset >= 0;
}

static bool follow_links(Tree *tree) {
  for (uint32_t parent = 0; parent < tree->count; parent++) {
    for (uint32_t child = tree->nodes[parent].child; child; child = tree->nodes[child].sibling) {
      if (child <= parent || child >= tree->count || tree->parents[child] != NO_PARENT) return false;
      tree->parents[child] = parent;
    }
  }
  return true;
}

static Item definition_of(const Tree *tree, uint32_t node) {
  const TraceMethod *method = trace_find_method(tree->catalog, tree->nodes[node].method);
  return method ? trace_exact_definition(tree->catalog, method) : (Item){0};
}

// A call that was devirtualized may name an interface's method or a delegate's, and the JIT puts a helper of its own
// choice, such as CtorClosed, in the place of a delegate's constructor.
static bool may_reach(const Module *module, Token target, Item callee) {
  if (!callee.module) return true;
  if (token_table(target) == TABLE_METHODSPEC) target = module_token(module, METHODSPEC_METHOD, target);
  const char *called = module_member_name(module, target), *name = module_member_name(callee.module, callee.token);
  const char *dot = strrchr(name, '.');
  return strcmp(called, name) == 0 || (dot && strcmp(called, dot + 1) == 0) || strcmp(called, "Invoke") == 0 ||
         (strcmp(called, ".ctor") == 0 && strncmp(name, "Ctor", strlen("Ctor")) == 0);
}

// False only when the caller's IL shows that it has no such call.
static bool may_call(Tree *tree, uint32_t parent, uint32_t child) {
  Item caller = definition_of(tree, parent);
  Error error = {0};
  IlBody body;
  bool known = caller.module && il_has_body(caller.module, caller.token) &&
               il_body_read(caller.module, caller.token, &tree->scratch, &body, &error);
  error_clear(&error);
  if (!known) return true;
  uint32_t offset = (uint32_t)tree->nodes[child].il_offset;
  IlInstruction call;
  if (offset >= body.code.size || !il_decode(body.code, offset, &call)) return false;
  return (call.opcode == OP_CALL || call.opcode == OP_CALLVIRT || call.opcode == OP_NEWOBJ) &&
         may_reach(caller.module, (Token)call.operand, definition_of(tree, child));
}

// Inlining goes depth first, so the parent is the node before, or one of that node's ancestors.
static uint32_t deduce_parent(Tree *tree, uint32_t node) {
  uint32_t sibling = tree->nodes[node].sibling, found = NO_PARENT, depth = 0;
  if (sibling) return sibling < node ? tree->parents[sibling] : NO_PARENT;
  if (!has_call_site(tree, node)) return NO_PARENT;
  for (uint32_t candidate = node - 1; candidate != NO_PARENT; candidate = tree->parents[candidate]) {
    if (++depth > INLINE_DEPTH_LIMIT) return NO_PARENT;
    if (!may_call(tree, candidate, node)) continue;
    if (found != NO_PARENT) return NO_PARENT;
    found = candidate;
  }
  return found;
}

static McAnswer find_parents(Tree *tree) {
  for (uint32_t node = 0; node < tree->count; node++) tree->parents[node] = NO_PARENT;
  if (!follow_links(tree)) return MC_NO;
  for (uint32_t node = 1; node < tree->count; node++) {
    if (tree->parents[node] == NO_PARENT) tree->parents[node] = deduce_parent(tree, node);
    if (tree->parents[node] == NO_PARENT) return MC_UNKNOWN;
  }
  return MC_YES;
}

McAnswer jit_tree_add(McBuilder *builder, const RichNode *nodes, uint32_t count, const TraceCatalog *catalog) {
  Tree tree = {.catalog = catalog, .nodes = nodes, .count = count, .parents = NEW(uint32_t, count)};
  McAnswer answer = find_parents(&tree);
  for (uint32_t node = 1; node < count && answer == MC_YES; node++) {
    const TraceMethod *method = trace_find_method(catalog, nodes[node].method);
    uint32_t number = method ? (uint32_t)(method - catalog->methods.items) + 1 : JIT_UNKNOWN_METHOD;
    int32_t il_offset = has_call_site(&tree, node) ? nodes[node].il_offset : MC_IL_UNKNOWN;
    mcbuilder_add_node(builder, (McNode){.method = number, .parent = tree.parents[node], .il_offset = il_offset});
  }
  free(tree.parents);
  arena_free(&tree.scratch);
  return answer;
}
