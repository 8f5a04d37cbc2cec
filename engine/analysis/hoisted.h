// The locals of a C# async method or iterator that live in fields of its state machine. C# reads none before it has
// stored it. All memory is the caller's arena.
#pragma once

#include "il/flowgraph.h"

// Those that can hold a constant, and that only plain loads and stores in MoveNext use.
typedef struct {
  Token *fields;
  uint32_t count;
} HoistedLocals;

#define NOT_HOISTED UINT32_MAX

HoistedLocals hoisted_locals_of(const IlFlowgraph *move_next, Arena *arena);
// The place among them of the field that a token names.
uint32_t hoisted_index(const HoistedLocals *locals, Module *module, Token field);
