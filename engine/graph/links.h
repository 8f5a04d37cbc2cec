// Links between the types and members of a program, grouped so that those of one item are found at once. A LinkIndex
// starts zeroed, and owns its memory until links_free.
#pragma once

#include "metadata/program.h"

// Items are as item_key gives them, and are TypeDefs, Fields or MethodDefs.
typedef struct {
  uint64_t from, to;
  uint32_t offset; // of the instruction that makes the link, if one does
  uint32_t opcode;
} GraphLink;

typedef VECTOR(GraphLink) GraphLinks;

typedef struct {
  GraphLink *links;
  uint32_t *starts;      // by an item's number, where its links begin
  uint32_t *first_items; // by file, the number of its first item; and after the last file, the count
  uint32_t file_count;
} LinkIndex;

typedef struct {
  const GraphLink *items;
  uint32_t count;
} LinkRun;

// Groups the links of several lists by one of their ends. Each group keeps the order of the lists.
void links_index(LinkIndex *index, const Program *program, const GraphLinks *lists, uint32_t list_count,
                 bool by_source);
LinkRun links_of(const LinkIndex *index, Item item);
void links_free(LinkIndex *index);
