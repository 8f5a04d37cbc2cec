#include "metadata/tasks.h"

#include "metadata/flags.h"
#include "metadata/signature.h"

bool task_is_named(TypeName name) {
  const char *rest = name.name + (strncmp(name.name, "Value", strlen("Value")) == 0 ? strlen("Value") : 0);
  return (strcmp(rest, "Task") == 0 || strcmp(rest, "Task`1") == 0) &&
         strcmp(name.space, "System.Threading.Tasks") == 0;
}

bool task_is(const Module *module, Bytes type) { return task_is_named(module_type_name(module, signature_head(type))); }

Bytes task_result_type(const Module *module, Bytes type) {
  return task_is(module, type) ? signature_first_argument(type) : (Bytes){0};
}

bool task_is_made_by_runtime(const Module *module, Token method) {
  return module_cell(module, METHOD_IMPL_FLAGS, method) & IMPL_ASYNC &&
         task_is(module, signature_result(signature_of(module, method)));
}
