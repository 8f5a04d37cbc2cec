// Where the bytes of one file are: a tree of namespaces, types, methods and other parts, in which each node is the sum
// of its children. It starts zeroed but for `depth`, and owns its nodes and names until size_tree_free.
#pragma once

#include "metadata/program.h"

typedef enum { SIZE_IL, SIZE_METADATA, SIZE_RESOURCES, SIZE_NATIVE, SIZE_OTHER, SIZE_CONTENT_COUNT } SizeContent;

// The first four are also the depths that a tree can have.
typedef enum { SIZE_FILE, SIZE_NAMESPACE, SIZE_TYPE, SIZE_METHOD, SIZE_RESOURCE, SIZE_PART } SizeKind;

enum { SIZE_ROOT = 0 };

typedef struct {
  Bytes name; // a method's lacks its type
  SizeKind kind;
  bool lacks_body;
  uint32_t parent;
  uint64_t total, bytes[SIZE_CONTENT_COUNT];
  uint32_t first_child, child_count; // in `order`
} SizeNode;

typedef struct {
  SizeKind depth; // what lies deeper is counted in the node above it
  VECTOR(SizeNode) nodes;
  uint32_t *order; // each node's children, the largest first, without the empty ones
  Map by_item, by_namespace;
  Arena names;
  Buffer text;
} SizeTree;

// Adds the root.
void size_tree_start(SizeTree *tree);
// These give the node to charge, and add it if need be. A type's is for what belongs to none of its methods.
uint32_t size_tree_type(SizeTree *tree, Item type);
uint32_t size_tree_method(SizeTree *tree, Item method);
// A new node under the root. The name must outlive the tree.
uint32_t size_tree_leaf(SizeTree *tree, SizeKind kind, const char *name);
// Sums and sorts.
void size_tree_finish(SizeTree *tree);
void size_tree_free(SizeTree *tree);
