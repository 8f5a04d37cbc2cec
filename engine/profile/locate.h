// From a profile's identities to their definitions in a program. What is not there is an item with a null module.
// A locator remembers its answers until locator_free, and may add identities to the profile, but no entries.
#pragma once

#include "metadata/program.h"
#include "profile/profile.h"

// Start it as {profile, program}.
typedef struct {
  Profile *profile;
  Program *program;
  Map known;
  bool labels_tried;
} Locator;

// The row of an ID_ROW, in the module with its MVID.
Item locate_row(Locator *locator, Id row);
// The TypeDef of a named type, a primitive or a generic instance.
Item locate_type(Locator *locator, Id type);
// The MethodDef of a method or of its instantiation. Signatures compare by their types' names, so facades do no harm.
// A label is the shipping method that has exactly that name; a row needs a module with its MVID.
Item locate_method(Locator *locator, Id method);
void locator_free(Locator *locator);
