// A pass hops through many tables, and waits on memory more than it works. These start fetching what it is soon to
// read, in steps: each reads only what an earlier one asked for. None of them changes a result. Private to this folder.
#pragma once

#include "trim/marker.h"

// Each takes what is still to come, the current item first.
void lookahead_analysis(const Folder *folder, const uint64_t *keys, size_t count);
void lookahead_claims(const Marker *marker, const Claim *claims, size_t count);
void lookahead_uses(const Marker *marker, const Use *uses, size_t count);
void lookahead_tasks(const Marker *marker, const Claim *tasks, size_t count);
// For a body's own operands.
void lookahead_operands(const Marker *marker, const IlFlowgraph *sketch);
