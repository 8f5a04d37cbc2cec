// An instruction as one line of text, appended to the caller's buffer: `IL_0005: brtrue.s IL_0012`.
#pragma once

#include "il/flowgraph.h"

void il_print(Buffer *out, const IlFlowgraph *graph, const IlInstruction *instruction);
// Nothing for an instruction whose operand is implied or absent.
void il_print_operand(Buffer *out, const IlFlowgraph *graph, const IlInstruction *instruction);
