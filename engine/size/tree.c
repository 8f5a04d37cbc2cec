#include "size/tree.h"

#include "base/sort.h"
#include "il/body.h"
#include "metadata/names.h"
#include "metadata/resolve.h"

// Set in the key of a type, it gives the key of that type's own part.
#define OWN_PART (UINT64_C(1) << 63)

static uint32_t add_node(SizeTree *tree, uint32_t parent, SizeKind kind, Bytes name) {
  VECTOR_PUSH(tree->nodes, (SizeNode){.name = name, .kind = kind, .parent = parent});
  return tree->nodes.count - 1;
}

void size_tree_start(SizeTree *tree) { add_node(tree, SIZE_ROOT, SIZE_FILE, bytes_of_text("")); }

uint32_t size_tree_leaf(SizeTree *tree, SizeKind kind, const char *name) {
  return tree->depth == SIZE_FILE ? SIZE_ROOT : add_node(tree, SIZE_ROOT, kind, bytes_of_text(name));
}

// A nested type is in the namespace of the outermost one. Names whose hashes collide take the next key.
static uint32_t namespace_node(SizeTree *tree, Item type) {
  for (Token outer; (outer = module_owner(type.module, type.token)) != 0;) type.token = outer;
  const char *space = module_text(type.module, TYPEDEF_NAMESPACE, type.token);
  Bytes name = bytes_of_text(space[0] ? space : "[no namespace]");
  for (uint64_t key = hash_bytes(name, 0) | 1;; key += 2) {
    uint64_t *node = map_at(&tree->by_namespace, key);
    if (!*node) *node = add_node(tree, SIZE_ROOT, SIZE_NAMESPACE, name);
    if (bytes_equal(tree->nodes.items[*node].name, name)) return (uint32_t)*node;
  }
}

static uint32_t type_node(SizeTree *tree, Item type) {
  if (tree->depth == SIZE_FILE || !type.token) return SIZE_ROOT;
  uint64_t *node = map_at(&tree->by_item, item_key(type));
  if (*node) return (uint32_t)*node;
  *node = namespace_node(tree, type);
  if (tree->depth == SIZE_NAMESPACE) return (uint32_t)*node;
  tree->text.size = 0;
  names_token(&tree->text, type, type.token);
  *node = add_node(tree, (uint32_t)*node, SIZE_TYPE, arena_copy(&tree->names, buffer_view(&tree->text)));
  return (uint32_t)*node;
}

uint32_t size_tree_type(SizeTree *tree, Item type) {
  uint32_t parent = type_node(tree, type);
  if (tree->depth < SIZE_METHOD) return parent;
  uint64_t *node = map_at(&tree->by_item, item_key(type) | OWN_PART);
  if (!*node) *node = add_node(tree, parent, SIZE_PART, bytes_of_text("[fields and declarations]"));
  return (uint32_t)*node;
}

uint32_t size_tree_method(SizeTree *tree, Item method) {
  if (tree->depth < SIZE_METHOD) return type_node(tree, item_owner(method));
  uint32_t node = (uint32_t)map_get(&tree->by_item, item_key(method));
  if (node) return node;
  uint32_t parent = type_node(tree, item_owner(method));
  tree->text.size = 0;
  names_member(&tree->text, method);
  Bytes name = bytes_from(buffer_view(&tree->text), tree->nodes.items[parent].name.size + strlen("::"));
  node = add_node(tree, parent, SIZE_METHOD, arena_copy(&tree->names, name));
  tree->nodes.items[node].lacks_body = !il_has_body(method.module, method.token);
  *map_at(&tree->by_item, item_key(method)) = node;
  return node;
}

static int compare_siblings(const void *left, const void *right, void *nodes) {
  const SizeNode *a = (SizeNode *)nodes + *(const uint32_t *)left, *b = (SizeNode *)nodes + *(const uint32_t *)right;
  if (a->total != b->total) return COMPARE(b->total, a->total);
  int by_name = strcmp((const char *)a->name.data, (const char *)b->name.data);
  return by_name ? by_name : COMPARE(a, b);
}

// A node comes after its parent, so one pass from the end sums the tree.
static void sum(SizeTree *tree) {
  for (uint32_t i = tree->nodes.count; i--;) {
    SizeNode *node = &tree->nodes.items[i], *parent = &tree->nodes.items[node->parent];
    for (SizeContent content = 0; content < SIZE_CONTENT_COUNT; content++) {
      node->total += node->bytes[content];
      if (i != SIZE_ROOT) parent->bytes[content] += node->bytes[content];
    }
    parent->child_count += i != SIZE_ROOT && node->total;
  }
}

void size_tree_finish(SizeTree *tree) {
  sum(tree);
  uint32_t end = 0;
  FOR_EACH (node, tree->nodes) node->first_child = end += node->child_count;
  tree->order = NEW(uint32_t, end + 1);
  for (uint32_t i = SIZE_ROOT + 1; i < tree->nodes.count; i++)
    if (tree->nodes.items[i].total) tree->order[--tree->nodes.items[tree->nodes.items[i].parent].first_child] = i;
  FOR_EACH (node, tree->nodes)
    sort_items_in(tree->order + node->first_child, node->child_count, sizeof *tree->order, compare_siblings,
                  tree->nodes.items);
  map_free(&tree->by_item);
}

void size_tree_free(SizeTree *tree) {
  VECTOR_FREE(tree->nodes);
  free(tree->order);
  map_free(&tree->by_item);
  map_free(&tree->by_namespace);
  arena_free(&tree->names);
  buffer_free(&tree->text);
}
