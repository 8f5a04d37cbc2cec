// A method body: its header, code and exception regions (ECMA-335 II.25.4). Code views the file or the plan; regions
// that are read from a file live in the caller's arena.
#pragma once

#include "plan/plan.h"

enum { IL_BODY_LIMIT = 64 << 20, IL_REGION_NESTING_LIMIT = 1024 };

typedef enum { REGION_CATCH = 0, REGION_FILTER = 1, REGION_FINALLY = 2, REGION_FAULT = 4 } RegionKind;

// Ends are exclusive. A filter runs from `filter_start` to `handler_start`.
typedef struct {
  RegionKind kind;
  uint32_t try_start, try_end, handler_start, handler_end, filter_start;
  Token catch_type;
} IlRegion;

#define IL_GONE UINT32_MAX

typedef struct {
  uint32_t old_offset;
  uint32_t new_offset; // IL_GONE for an instruction in a block that was removed
  uint32_t boundary;   // where a range that began or ended here now does; never decreases
} IlOffset;

typedef struct IlBody {
  Bytes code;
  const IlRegion *regions;
  uint32_t region_count;
  uint16_t max_stack;
  bool init_locals;
  Bytes locals;       // the local signature; null when there is none
  size_t stored_size; // in the file, with header and regions; if edited, of the code; 0 for a body of the plan

  // How a body of the plan came from the method's own. All null when it was written anew.
  const IlOffset *offsets; // for each old instruction, and for the end
  uint32_t offset_count;
  const uint32_t *slots; // for each old local, its new slot or IL_GONE
  uint32_t slot_count;
  bool rests_on_rule; // it may not do what the method's own did
} IlBody;

// False for abstract, runtime-provided, P/Invoke and native methods.
bool il_has_body(const Module *module, Token method);
bool il_body_read(const Module *module, Token method, Arena *arena, IlBody *body, Error *error);
// The same two, through a plan.
bool il_has_planned_body(const ModulePlan *plan, Token method);
bool il_planned_body(const ModulePlan *plan, Token method, Arena *arena, IlBody *body, Error *error);
// The body in the file, even if an edit has replaced it.
bool il_stored_body(const Module *module, Token method, Arena *arena, IlBody *body, Error *error);
// Whether no instruction of the method's planned body comes from the one in the file.
bool il_is_written_anew(const ModulePlan *plan, Token method);
// Copies a body into the plan's memory, and makes it the method's.
void il_body_install(ModulePlan *plan, Token method, const IlBody *body);

// The entry for the old instruction that holds `offset`, which may be any number. The body must have offsets.
IlOffset il_offset_find(const IlBody *body, uint32_t offset);
uint32_t il_local_count(const IlBody *body);

// An error at an IL offset of a method.
bool il_error(Error *error, Item method, const IlBody *body, uint32_t offset, const char *cause);
