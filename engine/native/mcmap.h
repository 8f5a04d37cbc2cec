// The machine-code map of one compiled body: for an offset in its code, the IL offset, the inline chain, the kind of
// call and the live references. A map is a run of 32-bit words, made by native/mcbuilder.h; McMap only views them.
//
// Entries lie in order of code offset, each in the smallest form that holds it. Only an entry's first word has its top
// bit set, so a binary search can land on any word and step back to the entry. Widths in bits, from the top:
//
//   small, plain    | 10   | offset 13 | IL 12 | GC 5 |                      in the root node, and no call
//   small, inlined  | 110  | offset 10 | IL 7  | GC 4 | node 6 | call 2 |
//   medium          | 1110 | offset 18 | GC 10 |     | 0 | IL 16 | node 13 | call 2 |
//   large           | 1111 | GC 26 | call 2 |     | 0 | offset 31 |     | 0 | IL 31 |     | 0 | node 31 |
//
// IL is stored plus 4, which leaves room for the markers. The whole map is:
//
//   header     | 0 | facts 4 | has tables 1 | entry words 10 | code size 16 |
//              or, with a 1 on top, the last two in a word each
//   entries
//   tables     | wide nodes 1 | nodes 31 |, then a word each for the counts of slots, GC maps and span words
//   nodes      all but the root: | method 32 |  | parent 12 | IL 20 |, or a word each when they are wide
//   slots      | offset 28 | flags 2 | base 2 |
//   GC maps    a bit for each slot; equal maps are stored once
//   spans      entries again: in fully interruptible code, the GC map from each offset up to the next
#pragma once

#include "base/bytes.h"

// What a source records. Without a fact, the queries that rest on it answer "unknown".
enum { MC_RECORDS_IL = 1, MC_RECORDS_INLINING = 2, MC_RECORDS_CALLS = 4, MC_RECORDS_GC = 8, MC_RECORDS_ALL = 15 };
// In the place of an IL offset. The first three are the runtime's own numbers.
enum { MC_NO_MAPPING = -1, MC_PROLOG = -2, MC_EPILOG = -3, MC_IL_UNKNOWN = -4 };
enum { MC_ROOT = 0, MC_NO_GC_MAP = 0 };
enum { MC_MAX_OFFSET = INT32_MAX, MC_MAX_IL = INT32_MAX - 4, MC_MAX_SLOT_OFFSET = (1 << 27) - 1 };

typedef enum { MC_NO, MC_YES, MC_UNKNOWN } McAnswer;
typedef enum { MC_NOT_A_CALL, MC_CALL, MC_GUARD_FALLBACK } McCall;
typedef enum { MC_SMALL, MC_MEDIUM, MC_LARGE, MC_SIZE_COUNT } McSize;

typedef struct {
  uint32_t offset;
  int32_t il_offset; // in the method of `node`
  uint32_t node;
  uint32_t gc_map; // from 1
  McCall call;
} McEntry;

// An inlined body. `method` is a number that means something to the map's maker.
typedef struct {
  uint32_t method, parent;
  int32_t il_offset; // of the call in the parent; MC_IL_UNKNOWN where the source does not say
} McNode;

typedef enum { MC_REGISTER, MC_CALLER_STACK, MC_STACK, MC_FRAME } McBase;
enum { MC_INTERIOR = 1, MC_PINNED = 2 };

// A place that holds a reference.
typedef struct {
  McBase base;
  int32_t offset; // in bytes, or a register's number
  uint32_t flags;
} McSlot;

typedef struct {
  const uint32_t *words;
  uint32_t count;
} McEntries;

typedef struct {
  uint32_t facts, code_size, root_method;
  McEntries entries, spans;
  uint32_t node_count, slot_count, gc_map_count; // the root counts as a node
  bool wide_nodes;
  const uint32_t *nodes, *slots, *gc_maps;
  uint32_t word_count; // of the whole map
} McMap;

typedef struct {
  uint64_t entries[MC_SIZE_COUNT];
  uint64_t entry_bytes, header_bytes, tree_bytes, gc_bytes, nodes, gc_maps;
} McSizes;

// The words must be a builder's.
McMap mcmap_view(const uint32_t *words, uint32_t root_method);
// The last entry at or before an offset, straight from a map's words. No entry covers an offset past the code.
bool mcmap_find_in(const uint32_t *words, uint32_t offset, McEntry *entry);
uint32_t mcmap_code_size(const uint32_t *words);

bool mcmap_find(const McMap *map, uint32_t offset, McEntry *entry);
bool mcmap_find_exact(const McMap *map, uint32_t offset, McEntry *entry);
// Walks entries: start with `*position` at 0. The entry's size is how far it moves.
bool mcmap_next(McEntries entries, uint32_t *position, McEntry *entry);

// A chain is walked by `parent`, which is always lower, up to MC_ROOT.
McNode mcmap_node(const McMap *map, uint32_t node);
// Whether a node is the body of the call at an IL offset of its parent.
McAnswer mcnode_was_called_at(McNode node, int32_t il_offset);

// MC_NO where the collector cannot stop. Only an entry at this very offset counts, or else an interruptible span.
McAnswer mcmap_gc_map_at(const McMap *map, uint32_t offset, uint32_t *gc_map);
bool mcmap_is_live(const McMap *map, uint32_t gc_map, uint32_t slot);
McSlot mcmap_slot(const McMap *map, uint32_t slot);

// Adds to the totals.
void mcmap_measure(const McMap *map, McSizes *sizes);
