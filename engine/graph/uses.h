// The instructions that name a method or a field, as links from the method that holds each to the definition that it
// names. A reference that does not resolve makes no link.
#pragma once

#include "graph/links.h"

// Appends those of one method, in the order of its code. A damaged body is an error.
bool uses_in_method(Item method, Arena *scratch, GraphLinks *links, Error *error);
// Those of every shipping method, found on all cores, and grouped by what they name.
bool uses_index(LinkIndex *index, Program *program, Error *error);
