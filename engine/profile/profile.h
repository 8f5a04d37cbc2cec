// The one model behind IBC data, MIBC files and traces: which methods ran, in which scenarios, and how much. A profile
// owns all that it holds, and refers to no module. See intern.h to fill one from assemblies, and locate.h to go back.
#pragma once

#include "identity/identity.h"

#define MASK_ALL UINT32_MAX
enum { SCENARIO_LIMIT = 32 };

// IBC's method flags. Other bits pass through untouched.
enum { PROFILE_CODE_READ = 0x1, PROFILE_RUN_ONCE = 0x4, PROFILE_RUN_NEVER = 0x8 };

// The runtime's PgoInstrumentationKind. The low nibble is the type of the values.
enum {
  PROBE_VALUE_TYPE = 0xF,
  PROBE_NO_VALUES = 0,
  PROBE_INT32 = 1,
  PROBE_INT64 = 2,
  PROBE_TYPES = 3,
  PROBE_METHODS = 4,

  PROBE_FAMILY = ~0x3F, // a kind without its value type and alignment
  PROBE_BLOCK = 0x40,
  PROBE_HANDLE_COUNTER = 0x80, // its table comes next
  PROBE_HANDLE_TABLE = 0xC0,
  PROBE_VERSION = 0x100,
  PROBE_RUNS = 0x140,
  PROBE_EDGE = 0x180,
  PROBE_LIKELY = 0x1C0,
  PROBE_VALUE_COUNTER = 0x200,
  PROBE_VALUE_TABLE = 0x240,
};

// A value of PROBE_TYPES or PROBE_METHODS is an Id, or 0 for an empty slot, or -N for the Nth unknown handle.
typedef struct {
  uint32_t kind;
  int32_t il_offset;
  int32_t other; // an edge's target, or a histogram's flags
  uint32_t count;
  int64_t *values; // probes may share a table's, so only a single count is changed in place
} Probe;

// The value for the unknown handle of any number. MIBC tells no more than 2^24 - 1 of them apart.
static inline int64_t probe_unknown_handle(uint64_t number) { return -1 - (int64_t)(number % ((1 << 24) - 1)); }

typedef struct {
  Id method;
  int64_t weight;
} Callee;

typedef struct {
  Id method; // an ID_METHOD, ID_LABEL or ID_ROW
  uint32_t flags, mask;
  uint32_t order;   // 1 for the method that ran first; 0 when unknown
  uint32_t il_size; // of the body that was counted; 0 when unknown
  bool removed;
  bool unresolved; // the last program that it was checked against lacks it
  double weight;   // exclusive
  VECTOR(Callee) callees;
  VECTOR(Probe) probes;
} ProfileEntry;

// Where a method with no type arguments was defined, when a source said so.
typedef struct {
  Token token;
  Id mvid; // 16 bytes of text
  Id name; // as names_member gives it; may be 0 where id_print gives the same
} MethodOrigin;

typedef struct {
  Id name; // UTF-8
  uint32_t mask;
  Bytes ibc_record; // as IBC data had it, to be written back; else null
} Scenario;

// An IBC entry for a stub or a vtable slot. It is no method of its own, and only IBC data can hold it.
typedef struct {
  Id method;
  uint32_t kind, flags, mask; // the kind is a signature's flags; see ibc_format.h
} ProfileStub;

typedef struct {
  Id key, value;
} ProfileSetting;

typedef struct {
  Identities ids;
  Arena arena;
  VECTOR(ProfileEntry *) entries; // in the order of adding. Removed ones stay, so that an index is a lasting handle
  uint32_t entry_count;           // not counting those
  U32Vector entry_of;             // by Id: an index in `entries` plus one
  VECTOR(MethodOrigin) origins;   // by Id
  VECTOR(Scenario) scenarios;
  VECTOR(ProfileSetting) config;
  VECTOR(ProfileStub) stubs;
  VECTOR(const char *) notes; // for --verbose
  bool partial;
  uint32_t runs;
  uint32_t dropped;     // records of the source that gave no entry, because nothing could name their method
  uint32_t passed_over; // entries of IBC lists for types, fields and heaps, which the model has no place for
} Profile;

#define FOR_EACH_ENTRY(entry, profile)                                                                                 \
  FOR_EACH (entry##_slot, (profile)->entries)                                                                          \
    for (ProfileEntry *entry = *entry##_slot; entry && !entry->removed; entry = NULL)

Profile *profile_new(void);
void profile_free(Profile *profile);

// Null when the profile does not list the method. An entry stays where it is until profile_free.
ProfileEntry *profile_find(const Profile *profile, Id method);
// The method's entry; a new one has PROFILE_CODE_READ, MASK_ALL and nothing else. The id must not be 0.
ProfileEntry *profile_add(Profile *profile, Id method);
// Lists an entry that was filled in the profile's arena, for a method that has none yet.
void profile_adopt(Profile *profile, ProfileEntry *entry);
void profile_remove(Profile *profile, ProfileEntry *entry);

// Adds to the weight of a callee that is there already.
void profile_add_callee(ProfileEntry *entry, Id callee, int64_t weight);
// The same for callees that were pushed, in one pass however many there are. It changes their order.
void profile_combine_callees(ProfileEntry *entry);
// Appends a probe, and gives its `count` values, zeroed, to fill. Pass types through id_as_argument.
int64_t *profile_add_probe(Profile *profile, ProfileEntry *entry, uint32_t kind, int32_t il_offset, int32_t other,
                           uint32_t count);

// Zeroed when no source said.
MethodOrigin profile_origin(const Profile *profile, Id method);
void profile_set_origin(Profile *profile, Id method, MethodOrigin origin);
// A method's name: as its module gave it, if one did, and else as id_print does.
void profile_print_method(Buffer *out, const Profile *profile, Id method);

// The mask of the scenario with a name, which takes the lowest free bit if it is new; 0 when no bit is left.
uint32_t profile_scenario(Profile *profile, Bytes name);
// For a scenario that a file names. One whose mask is not a single free bit is left out, with a note.
void profile_add_scenario(Profile *profile, Scenario scenario);
// Replaces an earlier value. False when either text passes IDENTITY_SIZE_LIMIT.
bool profile_configure(Profile *profile, Bytes key, Bytes value);
void profile_note(Profile *profile, const char *format, ...) LIKE_PRINTF(2, 3);
#define PASSED_OVER "IBC entries for types, fields and metadata"
// For a writer: notes what its format has no place for, unless there is none of it.
void profile_note_loss(Profile *profile, uint32_t count, const char *what);

static inline bool entry_executed(const ProfileEntry *entry) {
  return (entry->flags & (PROFILE_CODE_READ | PROFILE_RUN_NEVER)) == PROFILE_CODE_READ;
}

static inline uint32_t probe_family(const Probe *probe) { return probe->kind & (uint32_t)PROBE_FAMILY; }

static inline bool probe_has_handles(const Probe *probe) {
  return (probe->kind & PROBE_VALUE_TYPE) == PROBE_TYPES || (probe->kind & PROBE_VALUE_TYPE) == PROBE_METHODS;
}

// Counts and weights stop at the ends of their range.
static inline int64_t count_add(int64_t left, int64_t right) {
  int64_t sum;
  return __builtin_add_overflow(left, right, &sum) ? (right > 0 ? INT64_MAX : INT64_MIN) : sum;
}
