#include "graph/links.h"

static uint32_t item_count(const Module *module) {
  return module ? module->row_counts[TABLE_METHOD] + module->row_counts[TABLE_FIELD] + module->row_counts[TABLE_TYPEDEF]
                : 0;
}

// A file's items are numbered in a row: its methods, then its fields, then its types.
static uint32_t number_of(const LinkIndex *index, Item item) {
  uint32_t number = index->first_items[item.module->index] + token_row(item.token) - 1;
  if (token_table(item.token) != TABLE_METHOD) number += item.module->row_counts[TABLE_METHOD];
  if (token_table(item.token) == TABLE_TYPEDEF) number += item.module->row_counts[TABLE_FIELD];
  return number;
}

static uint32_t group_of(const LinkIndex *index, const Program *program, const GraphLink *link, bool by_source) {
  uint64_t key = by_source ? link->from : link->to;
  return number_of(index, (Item){program->files.items[(key >> 32) - 1]->module, (Token)key});
}

void links_index(LinkIndex *index, const Program *program, const GraphLinks *lists, uint32_t list_count,
                 bool by_source) {
  index->file_count = program->files.count;
  index->first_items = NEW(uint32_t, index->file_count + 1);
  for (uint32_t i = 0; i < index->file_count; i++)
    index->first_items[i + 1] = index->first_items[i] + item_count(program_module_if_open(program, i));
  uint32_t items = index->first_items[index->file_count];
  // Counts go two places up, so that filling each group leaves its start one place down.
  uint32_t *starts = index->starts = NEW(uint32_t, (size_t)items + 2);
  for (uint32_t i = 0; i < list_count; i++)
    FOR_EACH (link, lists[i]) starts[group_of(index, program, link, by_source) + 2]++;
  for (uint32_t i = 0; i < items; i++) starts[i + 2] += starts[i + 1];
  index->links = memory_resize(NULL, (size_t)starts[items + 1] + 1, sizeof(GraphLink));
  for (uint32_t i = 0; i < list_count; i++)
    FOR_EACH (link, lists[i]) index->links[starts[group_of(index, program, link, by_source) + 1]++] = *link;
}

LinkRun links_of(const LinkIndex *index, Item item) {
  uint32_t file = item.module->index;
  // Nothing links to a file that was opened after the index was made.
  if (file >= index->file_count || index->first_items[file] == index->first_items[file + 1]) return (LinkRun){0};
  const uint32_t *start = &index->starts[number_of(index, item)];
  return (LinkRun){index->links + start[0], start[1] - start[0]};
}

void links_free(LinkIndex *index) {
  free(index->links);
  free(index->starts);
  free(index->first_items);
  *index = (LinkIndex){0};
}
