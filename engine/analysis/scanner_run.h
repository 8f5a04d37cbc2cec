// The state of one scanner_run, shared by the files that make it up. It lives in that run's arena.
#pragma once

#include "analysis/scanner.h"

enum { ARRAY_HOLDER_LIMIT = 64 };

typedef struct RecordedSite {
  Site site;
  struct RecordedSite *next; // of the same instruction
} RecordedSite;

typedef struct {
  Value value;      // an argument's parameter; in the coarse view, a local's stores so far
  uint32_t stretch; // of blocks that holds the last of those, + 1
  bool has_escaped; // in the exact view: its address went where the scanner cannot follow
} Trail;

typedef struct {
  Dataflow flow;
  Scanner *scanner;
  Values *values;
  Item method;
  bool has_this, may_have_missed;
  RecordedSite **recorded; // by instruction
  uint32_t site_count;
  uint32_t stretch, walked;             // blocks; see stretch_of
  Trail *trails;                        // by variable
  uint32_t holders[ARRAY_HOLDER_LIMIT]; // the variables that have held an array
  uint32_t holder_count;
} ScannerRun;

// ---- scanner_places.c: variables, fields and what addresses lead to

// Adds to what is known of a site of the running instruction.
void scanner_record(ScannerRun *run, SiteKind kind, const Possibility *place, const Value *operands, uint32_t count);
Value scanner_initial(Dataflow *flow, uint32_t variable);
Value scanner_on_load(Dataflow *flow, uint32_t variable, Value value);
Value scanner_on_store(Dataflow *flow, uint32_t variable, Value value);
Value scanner_load_variable(ScannerRun *run, uint32_t variable);
Value scanner_variable_address(ScannerRun *run, uint32_t variable);
Value scanner_load_field(ScannerRun *run, Token field, bool as_address);
void scanner_store_field(ScannerRun *run, Token field, Value value);
// Each address among the possibilities gives way to what it leads to.
Value scanner_dereference(ScannerRun *run, Value value);
void scanner_store_through(ScannerRun *run, Value addresses, Value value);
// The addresses go where the scanner cannot follow, so the variables behind them may change.
void scanner_lose_addresses(ScannerRun *run, Value value);

// ---- scanner_arrays.c: an array's value includes its elements, so a change to it replaces every copy

Value scanner_new_array(ScannerRun *run, Value length);
void scanner_store_element(ScannerRun *run, Value arrays, Value index, Value element);
// Other code can reach the arrays among the possibilities. Gives the value as it then is.
Value scanner_lose_elements(ScannerRun *run, Value value);
// What a variable holds once the value is stored in it.
Value scanner_hold_arrays(ScannerRun *run, uint32_t variable, Value value);
