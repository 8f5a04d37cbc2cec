// Carries a ReadyToRun image's code over to its trimmed and renumbered IL. A wrong carry would corrupt memory in
// silence, so any body that is not understood, or that a change may have touched, is left to the JIT.
#pragma once

#include "pe/readytorun.h"
#include "plan/plan.h"
#include "profile/profile.h"

typedef enum {
  BODY_KEPT,
  BODY_REMOVED,         // with its method, or with a type that it is instantiated over
  BODY_UNLIKELY,        // its method stays only because reflection might reach it
  BODY_UNPROFILED,      // a profile chooses, and does not list it
  BODY_CHANGED,         // its method has other IL now
  BODY_INLINES_CHANGED, // it holds a copy of such a method, or calls one that a rule replaced
  BODY_NAMES_REMOVED,
  BODY_UNKNOWN, // it has an instruction, a signature or a table entry that we can't read
  BODY_FATE_COUNT
} BodyFate;

// Why none of a ReadyToRun image's code can be carried, whatever the plan; else null.
const char *carry_obstacle(const Module *module);

// ---- What holds for a whole plan, once its pass is done. It owns its memory until carry_free.

typedef struct {
  Plan *plan;
  Buffer obstacle;                  // unless empty, why no image can be carried
  bool has_rules;                   // some method or field is not what it was compiled as
  VECTOR(uint64_t) non_versionable; // methods, as item keys
  U32Vector *ranks; // null without a profile. By file, then by body: its place in the new image from 1, or 0
} Carry;

Carry *carry_new(Plan *plan);
void carry_free(Carry *carry);
// From now on only these methods keep code, and it is laid out in their order.
void carry_choose_methods(Carry *carry, Profile *profile, const Id *methods, uint32_t count);

// Whether the offset of some field may not be what it was.
bool carry_moves_fields(const ModulePlan *plan);
// As carry_obstacle, and for what the plan does to this module or to any.
const char *carry_plan_obstacle(const Carry *carry, const ModulePlan *plan);

// ---- One image. Any thread may write one.

typedef struct {
  uint32_t old_rva, size;
  uint32_t new_rva; // 0 when the field is gone
} MovedData;

// Where the managed parts are in the new file.
typedef struct {
  void *context;
  Token (*find_row)(void *context, Token token);     // 0 for a row that is not written
  uint32_t (*add_string)(void *context, Bytes text); // gives its offset in #US
  const MovedData *fields;                           // sorted by their old address
  uint32_t field_count;
  uint32_t assembly_reference_count; // of the new file
  bool has_lines;                    // a PDB ships
} Renumbering;

typedef struct {
  uint32_t bodies[BODY_FATE_COUNT];
  const char *obstacle; // why nothing was carried, or null
} CarryReport;

// The file being written. An address in the current section is its offset in `image` plus `bias`.
typedef struct {
  Buffer *image;
  uint32_t bias;
  uint64_t base;
} Destination;

typedef struct {
  PeRange header, functions;
} NativeDirectories;

typedef struct Carrier Carrier;

// For a plan with no obstacle. Decides on each body, and adds the strings of those that stay. Null when none does.
Carrier *carrier_open(const Carry *carry, const ModulePlan *plan, Renumbering renumbering, CarryReport *report);
// These append to an executable section, to a writable one, and to one of relocations, in that order.
NativeDirectories carrier_write_code(Carrier *carrier, Destination text);
void carrier_write_cells(Carrier *carrier, Destination data);
void carrier_write_relocations(Carrier *carrier, Buffer *out);
void carrier_close(Carrier *carrier);
