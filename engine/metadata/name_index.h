// Finds definitions by patterns of their names across a program, in a time that depends little on its size.
// An index starts zeroed, is filled as it is first needed, and owns its memory until name_index_free.
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "metadata/program.h"
#include "metadata/search.h"

typedef struct {
  uint64_t key;
  uint32_t next; // index + 1 of another with the same name
} NamedItem;

typedef struct {
  uint32_t offset, size;
  uint32_t last; // index + 1 of an item
} ListedName;

// Each name once, between NULs, so that one pass over the text finds a piece in any of them.
typedef struct {
  Buffer text;
  VECTOR(ListedName) names;
  VECTOR(NamedItem) items;
  Map numbers; // of the names, from 1, by their hashes
} NameList;

typedef struct {
  uint32_t file_count;  // when the lists were made
  NameList lists[2][5]; // of the references and of what ships; for types and for each kind of member
} NameIndex;

typedef struct {
  Table table;
  Glob assembly; // in lower case
  Glob type;
  Glob member; // a NUL must follow an exact name
  bool ships;  // false searches the references
} NameQuery;

typedef VECTOR(uint64_t) FoundKeys;

// Gives the items' keys in order, in place of those that `found` had.
void name_index_search(NameIndex *index, Program *program, const NameQuery *query, FoundKeys *found);
void name_index_free(NameIndex *index);
