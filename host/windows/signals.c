// Windows serves Ctrl-C and the closing of the console on a thread of its own, while the script runs on.
#include "host/signals.h"

#include "host/platform.h"
#include "host/temporary.h"
#include "host/windows/shared.h"
#include "os/system.h"

#include <stdatomic.h>

static void (*volatile on_interrupt)(void);
static atomic_bool ignores_requests;
static _Atomic(HANDLE) running_job;

void windows_ignore_requests(bool ignores) { ignores_requests = ignores; }
void windows_set_job(HANDLE job) { running_job = job; }

// The hold is never released, so the script can put nothing more in place.
static void tidy_up(void) {
  endings_hold();
  if (running_job) TerminateJobObject(running_job, EXIT_FAILURE);
  temporary_remove_all();
  windows_restore_console();
}

static BOOL WINAPI on_request(DWORD event) {
  bool is_key = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
  if (is_key && ignores_requests) return TRUE;
  if (event == CTRL_C_EVENT && on_interrupt) {
    on_interrupt();
    return TRUE;
  }
  tidy_up();
  return TerminateProcess(GetCurrentProcess(), STATUS_CONTROL_C_EXIT);
}

void signals_install(void) {
  SetConsoleCtrlHandler(on_request, TRUE);
  atexit(tidy_up);
  system_on_failure(tidy_up);
}

void signals_divert(void (*interrupt)(void), void (*tidy)(void)) {
  (void)tidy;
  on_interrupt = interrupt;
}
