#include "metadata/program.h"

#include "metadata/lookup.h"
#include "os/file.h"

#include <strings.h>

static uint8_t lower(uint8_t letter) { return letter >= 'A' && letter <= 'Z' ? letter + ('a' - 'A') : letter; }

// The map's slot for a name: the one that holds it, or else a free one. Names that collide take the next key.
static uint64_t key_of(const Program *program, Bytes name) {
  uint64_t key = 1;
  for (size_t i = 0; i < name.size; i++) key = hash_mix(key + lower(name.data[i]));
  for (key |= 1;; key += 2) {
    uint64_t found = map_get(&program->by_key, key);
    const char *other = found ? program->files.items[found - 1]->key : NULL;
    if (!other || (strlen(other) == name.size && strncasecmp(other, (const char *)name.data, name.size) == 0))
      return key;
  }
}

Program *program_new(uint32_t jobs, Counters *counters) {
  Program *program = NEW(Program, 1);
  program->pool = pool_new(jobs);
  program->counters = counters;
  return program;
}

void program_free(Program *program) {
  if (!program) return;
  pool_free(program->pool);
  FOR_EACH (slot, program->files) {
    ProgramFile *file = *slot;
    module_close(file->module);
    buffer_free(&file->contents);
    error_clear(&file->error);
    pthread_mutex_destroy(&file->lock);
    free(file->path);
    free(file->key);
    free(file);
  }
  VECTOR_FREE(program->files);
  map_free(&program->by_key);
  free(program->preresolver);
  free(program);
}

uint32_t program_add(Program *program, const char *path, const char *name, bool ships) {
  ProgramFile *file = NEW(ProgramFile, 1);
  file->path = memory_copy_text(path);
  file->ships = ships;
  pthread_mutex_init(&file->lock, NULL);
  VECTOR_PUSH(program->files, file);
  if (name && program_find_file(program, bytes_of_text(name)) == UINT32_MAX) {
    file->key = memory_copy_text(name);
    *map_at(&program->by_key, key_of(program, bytes_of_text(name))) = program->files.count;
  }
  return program->files.count - 1;
}

Module *program_module(Program *program, uint32_t index) {
  ProgramFile *file = program->files.items[index];
  if (file->tried) return file->module;
  pthread_mutex_lock(&file->lock);
  if (!file->tried) {
    COUNT_CALL(program->counters, module_open);
    file->module = file->contents.data
                       ? module_open_contents(file->path, buffer_view(&file->contents), &file->is_native, &file->error)
                       : module_open(file->path, &file->is_native, &file->error);
    if (file->module) {
      file->module->program = program;
      file->module->index = index;
      file->module->ships = file->ships;
      file->module->counters = program->counters;
    }
    file->tried = true;
  }
  pthread_mutex_unlock(&file->lock);
  return file->module;
}

static void open_if_shipping(void *context, uint32_t index, Worker *worker) {
  (void)worker;
  Program *program = context;
  if (program->files.items[index]->ships) program_module(program, index);
}

void program_open_shipping(Program *program) {
  pool_run(program->pool, program->files.count, 1, open_if_shipping, program);
}

uint32_t program_find_file(const Program *program, Bytes name) {
  return (uint32_t)map_get(&program->by_key, key_of(program, name)) - 1;
}

Module *program_find_module(Program *program, Bytes name) {
  COUNT_CALL(program->counters, program_find_module);
  uint32_t index = program_find_file(program, name);
  return index == UINT32_MAX ? NULL : program_module(program, index);
}

bool program_is_whole(const Program *program, Error *error) {
  for (uint32_t i = 0; i < program->files.count; i++) {
    const Module *module = program_module_if_open(program, i);
    if (module && module->owns_mapping && !file_is_whole(module->path, module->image.file, error)) return false;
  }
  return true;
}

Module *program_core_library(Program *program) {
  static const char *const names[] = {"System.Private.CoreLib", "System.Runtime", "mscorlib", "netstandard"};
  for (size_t i = 0; i < COUNT_OF(names) && !program->core_library; i++) {
    Module *module = program_find_module(program, bytes_of_text(names[i]));
    if (module && token_table(module_find_type(module, 0, (TypeName){"System", "Object"})) == TABLE_TYPEDEF)
      program->core_library = module;
  }
  return program->core_library;
}
