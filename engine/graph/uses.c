#include "graph/uses.h"

#include "il/decode.h"
#include "metadata/resolve.h"

enum { METHODS_PER_SHARE = 512 };

static bool names_member(Opcode opcode) {
  OperandKind kind = opcode_infos[opcode].operand;
  return kind == OPERAND_METHOD || kind == OPERAND_FIELD || kind == OPERAND_TOKEN;
}

static bool read_uses(Item method, Arena *scratch, GraphLinks *links, Error *error) {
  IlBody body;
  if (!il_body_read(method.module, method.token, scratch, &body, error)) return false;
  Opcode opcode;
  for (uint32_t offset = 0, next; offset < body.code.size; offset = next) {
    if (!(next = il_skip(body.code, offset, &opcode)))
      return il_error(error, method, &body, offset, "the bytes are no whole instruction");
    if (!names_member(opcode)) continue;
    Item target = resolve_member(method.module, load_u32(body.code.data + next - sizeof(Token)));
    if (target.module) VECTOR_PUSH(*links, (GraphLink){item_key(method), item_key(target), offset, opcode});
  }
  return true;
}

bool uses_in_method(Item method, Arena *scratch, GraphLinks *links, Error *error) {
  if (!il_has_body(method.module, method.token)) return true;
  ArenaMark mark = arena_mark(scratch);
  bool is_read = read_uses(method, scratch, links, error);
  arena_release(scratch, mark);
  return is_read;
}

typedef struct {
  Module *module;
  uint32_t first_row;
  Error error;
} Share;

typedef struct {
  VECTOR(Share) shares;
  GraphLinks *found; // for each share
} Search;

static void search_share(void *context, uint32_t index, Worker *worker) {
  Search *search = context;
  Share *share = &search->shares.items[index];
  GraphLinks links = {0};
  for (uint32_t row = share->first_row; row < share->first_row + METHODS_PER_SHARE; row++)
    if (!uses_in_method((Item){share->module, token_make(TABLE_METHOD, row)}, &worker->scratch, &links, &share->error))
      break;
  search->found[index] = links;
}

bool uses_index(LinkIndex *index, Program *program, Error *error) {
  Search search = {0};
  program_open_shipping(program);
  FOR_EACH (file, program->files) {
    Module *module = (*file)->ships ? (*file)->module : NULL;
    for (uint32_t row = 1; module && row <= module->row_counts[TABLE_METHOD]; row += METHODS_PER_SHARE)
      VECTOR_PUSH(search.shares, (Share){.module = module, .first_row = row});
  }
  search.found = NEW(GraphLinks, search.shares.count + 1);
  pool_run(program->pool, search.shares.count, 1, search_share, &search);
  FOR_EACH (share, search.shares) error_move(error, &share->error);
  if (!error_failed(error)) links_index(index, program, search.found, search.shares.count, false);
  for (uint32_t i = 0; i < search.shares.count; i++) VECTOR_FREE(search.found[i]);
  free(search.found);
  VECTOR_FREE(search.shares);
  return !error_failed(error);
}
