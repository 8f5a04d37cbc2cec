// Windows cannot copy a process, so the caller does all the work itself.
#include "host/platform.h"

void copies_run(uint32_t copies, uint32_t count, CopyTask *task, void *context, CopyResult *results) {
  (void)copies, (void)count, (void)task, (void)context, (void)results;
}
