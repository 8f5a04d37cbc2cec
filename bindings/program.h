// The program handle. It also owns the working memory of the bindings, so a Lua error half-way can leak nothing.
#pragma once

#include "base/buffer.h"
#include "bindings/owner.h"
#include "graph/hierarchy.h"
#include "metadata/name_index.h"
#include "metadata/program.h"

#define PROGRAM_CLASS "pgolua.program"

typedef struct {
  Owner owner;
  Program *program;
  bool planned;  // it then takes no more files
  Arena scratch; // for use between a mark and its release
  Buffer text;
  U32Vector tokens;
  Error error;
  // For graph.c: its indexes, and its latest answers.
  LinkIndex uses;
  Hierarchy hierarchy;
  GraphLinks links;
  ItemKeys relatives;
  // The same for program_search.c.
  NameIndex names;
  FoundKeys named;
} ProgramHandle;

ProgramHandle *program_check(lua_State *L, int index);
// Drops what is known of calls and overrides, for when a module has changed.
void program_forget_graph(ProgramHandle *program);
// An optional count of threads, as pool_new takes it.
uint32_t check_jobs(lua_State *L, int index);
// For a process about to end, which the system clears away sooner than we could.
void program_abandon_all(lua_State *L);
void program_push(lua_State *L, ProgramHandle *program);
// Pushes the program's weak table of item handles.
void program_push_items(lua_State *L, ProgramHandle *program);

// The program's buffer, emptied, and a push of what was then written to it.
Buffer *program_text(ProgramHandle *program);
int program_push_text(lua_State *L, ProgramHandle *program);
// Pushes nil for text that is not well formed.
int program_push_utf16(lua_State *L, ProgramHandle *program, Bytes utf16);
// The program's error, cleared, and the raising of what was then set in it.
Error *program_error(ProgramHandle *program);
int program_raise(lua_State *L, ProgramHandle *program);
