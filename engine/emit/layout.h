// Which rows of a plan are written, and under which new tokens. Definitions are numbered at once. References
// (TypeRef, MemberRef, TypeSpec and the like) are numbered when first asked for, so the unused ones drop out.
// A layout owns its maps until layout_free.
#pragma once

#include "plan/plan.h"

typedef struct {
  const ModulePlan *plan;
  Error *error;
  Arena arena;
  uint32_t old_counts[TABLE_COUNT];
  uint32_t *new_rows[TABLE_COUNT];    // by old row; 0 for a row that is not written
  U32Vector old_rows[TABLE_COUNT];    // by new row - 1
  U32Vector list_starts[TABLE_COUNT]; // for a table that lists own: where each new owner's list starts
} Layout;

// Numbers the types, fields, methods and field data, which is all that writing the bodies needs.
void layout_start(Layout *layout, const ModulePlan *plan, Error *error);
// Numbers the other definitions.
void layout_finish(Layout *layout);
void layout_free(Layout *layout);

// Whether layout_token would succeed.
bool layout_can_name(const Layout *layout, Token token);

// The new token, or 0 for a row that has none so far.
static inline Token layout_find(const Layout *layout, Token token) {
  uint32_t table = token_table(token);
  if (table >= TABLE_COUNT || token_row(token) - 1 >= layout->old_counts[table]) return 0;
  uint32_t row = layout->new_rows[table][token_row(token)];
  return row ? token_make(table, row) : 0;
}

Token layout_first_use(Layout *layout, Token token);

// The new token, numbering a reference if this is its first use. Nil stays nil. A row that is not written gives 0 and
// sets the layout's error.
static inline Token layout_token(Layout *layout, Token token) {
  Token found = layout_find(layout, token);
  return found ? found : layout_first_use(layout, token);
}
