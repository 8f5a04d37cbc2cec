// Finds rows that lead back to themselves through rows of their own table, which the runtime cannot load.
#include "metadata/streams.h"

#include "base/vector.h"
#include "metadata/signature.h"

static bool refuse(const Module *module, Token row, const char *what, Error *error) {
  return error_at(error, module->path, module_offset_of(module, row), "%s row %u is corrupt: its %s leads back to it",
                  schema_table_name(token_table(row)), token_row(row), what);
}

// Each row is stamped with the first walk that passed it, so a walk that meets its own stamp has gone round.
static bool check_chains(const Module *module, Column link, const char *what, Error *error) {
  uint32_t table = column_schemas[link].table, *stamps = NEW(uint32_t, module->row_counts[table] + 1);
  Token cyclic = 0;
  for (uint32_t start = 1; start <= module->row_counts[table] && !cyclic; start++) {
    Token at = token_make(table, start);
    for (; token_table(at) == table && token_row(at) && !stamps[token_row(at)]; at = module_token(module, link, at))
      stamps[token_row(at)] = start;
    if (token_table(at) == table && stamps[token_row(at)] == start) cyclic = at;
  }
  free(stamps);
  return !cyclic || refuse(module, cyclic, what, error);
}

typedef enum { UNSEEN, ON_PATH, DONE } Visit;

// A depth-first search without recursion. A row stays on the stack, under the rows that it names, until they are done.
typedef struct {
  const Module *module;
  uint8_t *visits;
  U32Vector stack;
  Token cyclic;
} Search;

static Token follow(void *context, Token token) {
  Search *search = context;
  if (token_table(token) != TABLE_TYPESPEC || !module_has(search->module, token)) return token;
  if (search->visits[token_row(token)] == ON_PATH) search->cyclic = token;
  if (search->visits[token_row(token)] == UNSEEN) VECTOR_PUSH(search->stack, token);
  return token;
}

static bool check_typespecs(const Module *module, Error *error) {
  uint32_t count = module->row_counts[TABLE_TYPESPEC];
  Search search = {.module = module, .visits = NEW(uint8_t, count + 1)};
  for (uint32_t start = 1; start <= count && !search.cyclic; start++) {
    follow(&search, token_make(TABLE_TYPESPEC, start));
    while (search.stack.count && !search.cyclic) {
      Token top = search.stack.items[search.stack.count - 1];
      bool is_new = search.visits[token_row(top)] == UNSEEN;
      search.visits[token_row(top)] = is_new ? ON_PATH : DONE;
      if (is_new)
        signature_translate(module_blob(module, TYPESPEC_SIGNATURE, top), true, follow, &search, NULL);
      else
        search.stack.count--;
    }
  }
  free(search.visits);
  VECTOR_FREE(search.stack);
  return !search.cyclic || refuse(module, search.cyclic, "signature", error);
}

bool cycles_validate(const Module *module, Error *error) {
  return check_chains(module, TYPEREF_SCOPE, "scope", error) &&
         check_chains(module, EXPORTEDTYPE_IMPLEMENTATION, "enclosing type", error) &&
         check_chains(module, TYPEDEF_EXTENDS, "base type", error) && check_typespecs(module, error);
}
