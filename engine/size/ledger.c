#include "size/ledger.h"

#include "base/bitset.h"

Ledger ledger_open(Bytes file, SizeTree *tree) { return (Ledger){file, NEW(uint64_t, BITSET_WORDS(file.size)), tree}; }

void ledger_close(Ledger *ledger) { free(ledger->claimed); }

Account ledger_part(Ledger *ledger, const char *name, SizeContent content) {
  return (Account){size_tree_leaf(ledger->tree, SIZE_PART, name), content};
}

bool ledger_is_claimed(const Ledger *ledger, const uint8_t *at) {
  return !at || bitset_has(ledger->claimed, (size_t)(at - ledger->file.data));
}

void ledger_claim_rest(Ledger *ledger, Account account, Bytes range) {
  if (!range.data) return;
  uint32_t count = 0;
  for (size_t at = (size_t)(range.data - ledger->file.data), end = at + range.size; at < end; at = (at | 63) + 1) {
    uint64_t bits = (end - at < 64 ? (UINT64_C(1) << (end - at)) - 1 : UINT64_MAX) << at % 64;
    bits &= ~ledger->claimed[at / 64];
    ledger->claimed[at / 64] |= bits;
    count += bits ? (uint32_t)__builtin_popcountll(bits) : 0;
  }
  ledger->tree->nodes.items[account.node].bytes[account.content] += count;
}

void ledger_claim(Ledger *ledger, Account account, Bytes range) {
  if (!range.data) return;
  size_t start = (size_t)(range.data - ledger->file.data);
  size_t free_size = bitset_next(ledger->claimed, start, start + range.size) - start;
  ledger_claim_rest(ledger, account, (Bytes){range.data, free_size < range.size ? free_size : range.size});
}

void ledger_claim_text(Ledger *ledger, Account account, Bytes range) {
  size_t size = 0;
  for (bool ended = false; !ended && size < range.size && !ledger_is_claimed(ledger, range.data + size); size++)
    ended = range.data[size] == 0;
  ledger_claim_rest(ledger, account, (Bytes){range.data, size});
}
