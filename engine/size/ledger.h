// Gives each byte of a file to one node of its tree: the first to claim it. So what several items share counts once,
// and the sum is the file's size whatever the file says. Private to this folder; it owns its bits until ledger_close.
#pragma once

#include "size/tree.h"

typedef struct {
  Bytes file;
  uint64_t *claimed; // a bit for each byte
  SizeTree *tree;
} Ledger;

// A node, and what the bytes are.
typedef struct {
  uint32_t node;
  SizeContent content;
} Account;

Ledger ledger_open(Bytes file, SizeTree *tree);
void ledger_close(Ledger *ledger);
// The account of a new part under the root.
Account ledger_part(Ledger *ledger, const char *name, SizeContent content);

// Ranges lie in the file, or are null.
bool ledger_is_claimed(const Ledger *ledger, const uint8_t *at);
// Claims from the start of a range up to the first byte that is taken, which keeps all claims together linear.
void ledger_claim(Ledger *ledger, Account account, Bytes range);
// The same for the text at the start of a range, with its NUL.
void ledger_claim_text(Ledger *ledger, Account account, Bytes range);
// Claims all that is left in a range.
void ledger_claim_rest(Ledger *ledger, Account account, Bytes range);

// Zero unless the field's type is a primitive, or a struct of this module that states its size.
uint32_t field_data_size(Module *module, Token field);

// The claims, in the order in which they are made. A damaged body is an error.
bool claim_bodies(Ledger *ledger, Module *module, Arena *scratch, Error *error);
void claim_metadata(Ledger *ledger, Module *module);
// `module` is null for a composite that is no assembly. Code that cannot be read is left, and `problem` says why.
void claim_native(Ledger *ledger, Program *program, Module *module, const PeImage *image, Error *problem);
