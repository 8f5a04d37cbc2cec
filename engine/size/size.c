#include "size/size.h"

#include "os/file.h"
#include "pe/apphost.h"
#include "pe/debug.h"
#include "pe/readytorun.h"
#include "size/ledger.h"

typedef struct {
  Program *program;
  SizeFile *files;
} Survey;

static void claim_debug_data(Ledger *ledger, const PeImage *image) {
  Account symbols = ledger_part(ledger, "[embedded PDB]", SIZE_OTHER);
  Account directory = ledger_part(ledger, "[debug directory]", SIZE_OTHER);
  ledger_claim(ledger, directory, pe_bytes(image, image->directories[PE_DEBUG]));
  for (uint32_t i = 0; i < pe_debug_count(image); i++) {
    PeDebugEntry entry = pe_debug_entry(image, i);
    ledger_claim(ledger, entry.type == PE_DEBUG_EMBEDDED_PDB ? symbols : directory, entry.data);
  }
}

static void claim_pe_parts(Ledger *ledger, const PeImage *image) {
  ledger_claim_rest(ledger, ledger_part(ledger, "[Win32 resources]", SIZE_RESOURCES),
                    pe_bytes(image, image->directories[PE_RESOURCES]));
  claim_debug_data(ledger, image);
  Account signatures = ledger_part(ledger, "[signatures]", SIZE_OTHER);
  PeRange certificates = image->directories[PE_CERTIFICATES]; // a place in the file, not an RVA
  ledger_claim_rest(ledger, signatures, bytes_slice(image->file, certificates.rva, certificates.size));
  ledger_claim_rest(ledger, signatures, pe_bytes(image, image->cli.strong_name));
  ledger_claim_rest(ledger, ledger_part(ledger, "[relocations]", SIZE_OTHER),
                    pe_bytes(image, image->directories[PE_RELOCATIONS]));
}

static void measure_image(Program *program, Module *module, const PeImage *image, SizeFile *file, Arena *scratch) {
  Ledger ledger = ledger_open(image->file, &file->tree);
  if (!module || claim_bodies(&ledger, module, scratch, &file->error)) {
    if (module) claim_metadata(&ledger, module);
    claim_pe_parts(&ledger, image);
    claim_native(&ledger, program, module, image, &file->problem);
    ledger_claim_rest(&ledger, ledger_part(&ledger, "[headers, padding and the rest]", SIZE_OTHER), image->file);
  }
  ledger_close(&ledger);
}

static void measure_unmanaged(Program *program, const ProgramFile *source, SizeFile *file, Arena *scratch) {
  Bytes contents = buffer_view(&source->contents);
  bool is_mapped = !contents.data;
  if (is_mapped && !file_map_any_size(source->path, &contents, &file->error)) return;
  PeImage image;
  Error not_pe = {0};
  if (contents.size <= FILE_SIZE_LIMIT && pe_read(&image, source->path, contents, &not_pe) &&
      r2r_header(&image).present)
    measure_image(program, NULL, &image, file, scratch);
  else
    file->tree.nodes.items[SIZE_ROOT].bytes[executable_is(contents) ? SIZE_NATIVE : SIZE_OTHER] = contents.size;
  error_clear(&not_pe);
  if (is_mapped) file_unmap(&contents);
}

static void measure_file(void *context, uint32_t index, Worker *worker) {
  const Survey *survey = context;
  SizeFile *file = &survey->files[index];
  Module *module = program_module(survey->program, file->file);
  const ProgramFile *source = survey->program->files.items[file->file];
  size_tree_start(&file->tree);
  if (module && module->edits)
    error_set(&file->error, module->path, NO_OFFSET, "cannot be measured, since it has been edited in memory");
  else if (module)
    measure_image(survey->program, module, &module->image, file, &worker->scratch);
  else
    measure_unmanaged(survey->program, source, file, &worker->scratch);
  size_tree_finish(&file->tree);
}

void size_measure(Program *program, SizeFile *files, uint32_t count, SizeKind depth) {
  for (uint32_t i = 0; i < count; i++) files[i].tree.depth = depth;
  pool_run(program->pool, count, 1, measure_file, &(Survey){program, files});
}

void size_file_free(SizeFile *file) {
  size_tree_free(&file->tree);
  error_clear(&file->error);
  error_clear(&file->problem);
}
