#include "emit/output.h"

#include "base/sort.h"
#include "os/file.h"
#include "pe/readytorun.h"

typedef struct {
  Output *output;
  size_t weight;
  Error error;
} Job;

typedef struct {
  Plan *plan;
  EmitOptions options;
  Job **jobs;
  atomic_uint next;
} Batch;

static bool is_needed(OutputFile *file) {
  file->is_unchanged = file->replaces && digest_matches_file(&file->digest, file->replaces);
  return !file->is_unchanged;
}

static bool write_bytes(OutputFile *file, Bytes contents, const char *source, Error *error) {
  file->digest.size = contents.size;
  if (!file->target) return true;
  mode_t mode;
  if (!file_mode(source, &mode, error)) return false;
  file->digest = digest_of_bytes(contents, mode);
  return !is_needed(file) || file_write(file->target, contents, mode, error);
}

static bool copy(OutputFile *file, const char *source, Error *error) {
  return digest_of_file(source, &file->digest, error) && (!is_needed(file) || file_copy(source, file->target, error));
}

static bool write_module(const Batch *batch, Output *output, Arena *scratch, Error *error) {
  Pdb pdb = {0};
  if (!output->drop_symbols) pdb_open(output->module, output->pdb_source, &pdb, &output->warning);
  Emitted emitted;
  EmitOptions options = batch->options;
  options.pdb = output->drop_symbols ? NULL : &pdb;
  bool written = emit_module(plan_of(batch->plan, output->module), options, scratch, &emitted, error);
  pdb_close(&pdb);
  if (!written) return false;
  output->native_size = emitted.native_size;
  output->carried_size = emitted.carried_size;
  output->carried = emitted.carried;
  error_move(&output->warning, &emitted.warning);
  written = write_bytes(&output->file, buffer_view(&emitted.image), output->module->path, error);
  if (written && emitted.pdb.size && (output->pdb.target || !output->file.target))
    written = write_bytes(&output->pdb, buffer_view(&emitted.pdb), output->pdb_source, error);
  emitted_free(&emitted);
  return written;
}

// Whatever its index, a worker takes the heaviest job that is left.
static void run_job(void *context, uint32_t index, Worker *worker) {
  (void)index;
  Batch *batch = context;
  Job *job = batch->jobs[batch->next++];
  Output *output = job->output;
  if (output->module)
    write_module(batch, output, &worker->scratch, &job->error);
  else
    copy(&output->file, output->source, &job->error);
}

static int heaviest_first(const void *left, const void *right) {
  return COMPARE((*(Job *const *)right)->weight, (*(Job *const *)left)->weight);
}

bool outputs_write(Plan *plan, Output *outputs, uint32_t count, EmitOptions options, Error *error) {
  Job *jobs = NEW(Job, count);
  Batch batch = {plan, options, NEW(Job *, count), 0};
  for (uint32_t i = 0; i < count; i++) {
    jobs[i] = (Job){.output = &outputs[i], .weight = outputs[i].module ? outputs[i].module->metadata.size : 0};
    batch.jobs[i] = &jobs[i];
  }
  sort_items(batch.jobs, count, sizeof(Job *), heaviest_first);
  pool_run(plan->program->pool, count, 1, run_job, &batch);
  for (uint32_t i = 0; i < count; i++) error_move(error, &jobs[i].error);
  free(batch.jobs);
  free(jobs);
  return !error_failed(error) && program_is_whole(plan->program, error);
}

static uint64_t identity_key(Bytes identity) { return hash_bytes(identity, 0) | 1; }

// `changed` holds the MVIDs and composite names of the files that change, each with its file's index + 1.
static uint64_t changed_neighbour(const Module *module, const Map *changed) {
  static const uint8_t outside_bubble[GUID_SIZE] = {0};
  Bytes composite = r2r_composite_name(&module->image), mvids = r2r_bubble_mvids(&module->image);
  uint64_t found = composite.size ? map_get(changed, identity_key(composite)) : 0;
  for (size_t at = 0; !found && at + GUID_SIZE <= mvids.size; at += GUID_SIZE)
    if (memcmp(mvids.data + at, outside_bubble, GUID_SIZE) != 0)
      found = map_get(changed, identity_key(bytes_slice(mvids, at, GUID_SIZE)));
  return found;
}

static void note_change(const Module *module, Map *changed) {
  Bytes identities[] = {module_guid(module, MODULE_MVID, 1), r2r_composite_name(&module->image)};
  for (size_t i = 0; i < COUNT_OF(identities); i++) {
    uint64_t *file = identities[i].size ? map_at(changed, identity_key(identities[i])) : NULL;
    if (file && !*file) *file = module->index + 1;
  }
}

void outputs_spread_native_loss(Plan *plan, bool *rewritten, const Module **because) {
  ProgramFile **files = plan->program->files.items;
  Map changed = {0};
  for (uint32_t i = 0; i < plan->file_count; i++) {
    because[i] = NULL;
    const Module *module = rewritten[i] ? program_module_if_open(plan->program, i) : NULL;
    if (module) note_change(module, &changed);
  }
  for (bool spreading = changed.count; spreading;) {
    spreading = false;
    for (uint32_t i = 0; i < plan->file_count; i++) {
      const Module *module = files[i]->ships && !rewritten[i] ? program_module(plan->program, i) : NULL;
      uint64_t neighbour = module && !plan_obstacle(module) ? changed_neighbour(module, &changed) : 0;
      if (!neighbour) continue;
      because[i] = files[neighbour - 1]->module;
      rewritten[i] = spreading = true;
      note_change(module, &changed);
    }
  }
  map_free(&changed);
}
