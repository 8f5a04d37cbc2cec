// What one module's attributes say about reflection, read in one pass. An Annotations owns its tables until
// annotations_free, and once read it never changes.
#pragma once

#include "metadata/attribute.h"
#include "metadata/program.h"
#include "reflection/intrinsics.h"

// System.Diagnostics.CodeAnalysis.DynamicallyAccessedMemberTypes, a bit at a time.
enum {
  MEMBERS_DEFAULT_CONSTRUCTOR = 0x1,
  MEMBERS_PUBLIC_CONSTRUCTORS = 0x3,
  MEMBERS_OTHER_CONSTRUCTORS = 0x4,
  MEMBERS_PUBLIC_METHODS = 0x8,
  MEMBERS_OTHER_METHODS = 0x10,
  MEMBERS_PUBLIC_FIELDS = 0x20,
  MEMBERS_OTHER_FIELDS = 0x40,
  MEMBERS_PUBLIC_TYPES = 0x80,
  MEMBERS_OTHER_TYPES = 0x100,
  MEMBERS_PUBLIC_PROPERTIES = 0x200,
  MEMBERS_OTHER_PROPERTIES = 0x400,
  MEMBERS_PUBLIC_EVENTS = 0x800,
  MEMBERS_OTHER_EVENTS = 0x1000,
  MEMBERS_INTERFACES = 0x2000,
  MEMBERS_OTHER_CONSTRUCTORS_INHERITED = 0x4004,
  MEMBERS_OTHER_METHODS_INHERITED = 0x8010,
  MEMBERS_OTHER_FIELDS_INHERITED = 0x10040,
  MEMBERS_OTHER_TYPES_INHERITED = 0x20100,
  MEMBERS_OTHER_PROPERTIES_INHERITED = 0x40400,
  MEMBERS_OTHER_EVENTS_INHERITED = 0x81000,
  MEMBERS_PUBLIC_CONSTRUCTORS_INHERITED = 0x100003,
  MEMBERS_PUBLIC_TYPES_INHERITED = 0x200080,
  MEMBERS_PUBLIC_KINDS = MEMBERS_PUBLIC_CONSTRUCTORS | MEMBERS_PUBLIC_METHODS | MEMBERS_PUBLIC_FIELDS |
                         MEMBERS_PUBLIC_PROPERTIES | MEMBERS_PUBLIC_EVENTS | MEMBERS_INTERFACES,
  MEMBERS_EVERY_KIND = 0x3FFFFF,
};
#define MEMBERS_ALL UINT32_MAX

// Why a type, field or method is of interest. Nearly all have none of these.
enum {
  TRAIT_ANNOTATED = 0x01, // the type or field itself; a method's `this` or one of its parameters
  TRAIT_ANNOTATED_RESULT = 0x02,
  TRAIT_ANNOTATED_GENERICS = 0x04, // or one that asks for `new()`
  TRAIT_REQUIRES = 0x08,           // [RequiresUnreferencedCode] is on it, or on the type of a member
  TRAIT_INTRINSIC = 0x10,
  TRAIT_DEMANDING = 0x20, // an intrinsic from INTRINSIC_FIRST_DEMANDING on
  TRAIT_DECLARES = 0x40,  // it has notes to act on when it is kept
  TRAIT_PINVOKE = 0x80,
  TRAIT_SENSITIVE_MEMBERS = TRAIT_ANNOTATED_RESULT, // of a type: a member is annotated, or requires unreferenced code
};

// The slots of a member that can be annotated. A parameter's is its sequence number.
enum { SLOT_ITSELF = 0, SLOT_RESULT = 0x10000, SLOT_INTRINSIC };

typedef enum {
  NOTE_NONE,
  NOTE_MEMBERS,
  NOTE_REQUIRES,
  NOTE_SUPPRESSION,
  NOTE_DEPENDENCY,
  NOTE_OLD_DEPENDENCY, // [PreserveDependency]
  NOTE_MISUSE,         // an attribute on a member of this type, or on this assembly, that can't be obeyed
} NoteKind;

typedef struct Note {
  NoteKind kind;
  Token target;
  int32_t parameter;                   // as for reflection_add_attribute
  Token attribute;                     // the CustomAttribute row
  const AttributeArguments *arguments; // instead, for an attribute that no file holds
  uint16_t code;                       // of a misuse
  Token culprit;                       // the same
  const struct Note *next;             // on the same target
} Note;

typedef struct {
  Module *module;
  uint8_t *traits[TABLE_METHOD + 1]; // by row, for types, fields and methods
  Map slots, notes;
  Arena arena;
} Annotations;

NoteKind note_kind(const char *space, const char *name);
// False when they are malformed.
bool note_arguments(Module *module, const Note *note, Arena *arena, AttributeArguments *arguments);

void annotations_read(Annotations *annotations, Module *module, const Note *added, uint32_t added_count);
void annotations_free(Annotations *annotations);

static inline uint32_t annotations_traits(const Annotations *annotations, Token token) {
  const uint8_t *traits = token_table(token) <= TABLE_METHOD ? annotations->traits[token_table(token)] : NULL;
  return traits && module_has(annotations->module, token) ? traits[token_row(token)] : 0;
}

// The members asked for by a type, field, GenericParam, or a slot of a method; for SLOT_INTRINSIC, the Intrinsic.
static inline uint32_t annotations_slot(const Annotations *annotations, Token token, uint32_t slot) {
  return (uint32_t)map_get(&annotations->slots, (uint64_t)slot << 32 | token);
}

// The first note of a kind from `note` on, or null.
static inline const Note *note_find(const Note *note, NoteKind kind) {
  while (note && note->kind != kind) note = note->next;
  return note;
}

const Note *annotations_notes(const Annotations *annotations, Token token);
