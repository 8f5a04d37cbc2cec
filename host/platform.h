// What the host needs of an operating system. host/posix and host/windows each have all of it, and of signals.h and
// terminal.h. A failure sets errno.
#pragma once

#include <lua.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// ---- files.c

// As in .NET's runtime identifiers.
extern const char platform_system[];
// Called first of all, by the program alone.
void platform_start(void);
// Where Lua's own libraries fall short of what they do on Linux, this puts better functions in them.
void platform_mend_libraries(lua_State *L);
// Each gives what a Lua function does.
int platform_push_real_path(lua_State *L, const char *path);
// Swaps two files in one step, which not every system can.
bool platform_exchange(const char *first, const char *second);
bool platform_set_mode(const char *path, unsigned mode);
// In bytes.
uint64_t platform_peak_memory(void);

// ---- folders.c: those that must not outlive the process

enum { FOLDER_NAME_LIMIT = 255, FOLDER_RANDOM_DIGITS = 16 };

typedef struct {
  union {
    int descriptor;
    char *path;
  } parent; // fixed, since a script may change the current folder
  union {
    int descriptor;
    void *handle;
  } lock;
  bool is_provisional; // it goes only if it is empty
  char name[FOLDER_NAME_LIMIT + 1];
} Folder;

// Adds random digits to the prefix, and first removes the folders like it that no living process has locked.
bool folder_make_locked(Folder *folder, const char *parent, const char *prefix);
bool folder_make_provisional(Folder *folder, const char *parent, const char *name);
// Safe where a signal is handled, even while other threads write into it.
void folder_remove(Folder *folder);
void folder_close(Folder *folder);
// Between these, a request to end the process waits. They nest.
void endings_hold(void);
void endings_release(void);

// ---- process.c: running a program, with no shell

typedef struct {
  char **words, **variables; // each ends with a null
  const char *streams[3];    // paths, by descriptor; one that is null is ours
  bool merges_output;        // its stdout is its stderr
  double seconds, bytes;     // the limits of a captured run

  const char *exceeded; // "time" or "bytes"
  bool was_signalled;
  int64_t code;
} Process;

char **process_variables(void);
// Each gives why it could not, or null. A request to end us goes to the program instead.
const char *process_run(Process *process);
// It cannot use the terminal, and all that it starts ends with it.
const char *process_capture(Process *process);
// For process_capture: whether it has passed a limit, which this notes.
bool process_exceeds_limits(Process *process, uint64_t start, bool has_ended);

// ---- copies.c: copies of this process, which share out some tasks and give back two numbers for each

enum { COPY_LIMIT = 8 }; // each needs as much memory as the work does

typedef struct {
  int64_t numbers[2];
  bool is_done;
} CopyResult;

typedef void CopyTask(void *context, uint32_t index, CopyResult *result);

// The results start zeroed. Any task may be left undone, as all are where a process cannot be copied.
void copies_run(uint32_t copies, uint32_t count, CopyTask *task, void *context, CopyResult *results);

// ---- line_reader.c: the prompt's keyboard

// Pushes the line; or nil, and whether Ctrl-C was the cause. The function at `completer` completes a name.
int line_reader_read(lua_State *L, const char *prompt, int completer);
void line_reader_remember(lua_State *L, const char *line);
// Safe where a signal is handled.
void line_reader_restore_terminal(void);
