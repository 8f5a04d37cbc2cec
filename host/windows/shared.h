// What the files of this folder share. libuv does most of their work.
#pragma once

#include <uv.h>

#include <stdbool.h>

// Sets errno from a libuv result, and gives whether that was a success.
bool windows_succeeded(ssize_t result);
// Ctrl-C then goes only to the program that we wait for.
void windows_ignore_requests(bool ignores);
// Its programs end before the temporary folders are removed. May be null.
void windows_set_job(HANDLE job);
// Puts the console back as it was found.
void windows_restore_console(void);
void windows_prepare_console(void);
