#include "native/perfmap.h"

#include "native/r2r_names.h"
#include "os/hash.h"
#include "pe/debug.h"

// The one-shot call starts no provider, which would take longer than the rest of a short run.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <ctype.h>

enum { RECORD_MAGIC = 0x4D523252 /* "R2RM" */ };

// In upper case, so that `_` comes after the letters.
static int compare_names(const void *left, const void *right) {
  const uint8_t *a = (const uint8_t *)(*(Module *const *)left)->name;
  const uint8_t *b = (const uint8_t *)(*(Module *const *)right)->name;
  for (; *a && toupper(*a) == toupper(*b); b++) a++;
  return COMPARE(toupper(*a), toupper(*b));
}

static uint32_t architecture_of(R2rTarget target) {
  return target.machine == PE_MACHINE_ARM64 ? PERFMAP_ARM64 : PERFMAP_X64;
}

void perfmap_sign(Bytes mvids, R2rTarget target, uint8_t *signature) {
  Buffer text = {0};
  buffer_append(&text, mvids);
  buffer_u32(&text, target.system);
  buffer_u32(&text, architecture_of(target));
  buffer_u32(&text, PERFMAP_DEFAULT_ABI);
  hash_md5(buffer_view(&text), signature);
  buffer_free(&text);
}

PerfMapHeader perfmap_header(const R2rImage *image) {
  PerfMapHeader header = {.system = image->target.system, architecture_of(image->target), PERFMAP_DEFAULT_ABI};
  VECTOR(Module *) modules = {0};
  FOR_EACH (component, image->components) VECTOR_PUSH(modules, component->module);
  VECTOR_SORT(modules, compare_names);
  Buffer mvids = {0};
  FOR_EACH (module, modules) buffer_append(&mvids, module_guid(*module, MODULE_MVID, 1));
  perfmap_sign(buffer_view(&mvids), image->target, header.signature);
  buffer_free(&mvids);
  VECTOR_FREE(modules);
  return header;
}

PerfMapRecord perfmap_record(const R2rImage *image) {
  Cursor cursor = cursor_over(pe_debug_find(&image->pe, PE_DEBUG_PERF_MAP).data);
  if (cursor_u32(&cursor) != RECORD_MAGIC) return (PerfMapRecord){0};
  PerfMapRecord record = {.signature = cursor_bytes(&cursor, PERFMAP_SIGNATURE_SIZE)};
  record.version = cursor_u32(&cursor);
  record.name = cursor_text(&cursor);
  return cursor.failed ? (PerfMapRecord){0} : record;
}

// The arguments that stand for a signature's generic parameters.
typedef struct {
  Buffer *out;
  const Identities *ids;
  IdList of_type, of_method;
} Printer;

static void print_type(const Printer *printer, Id type);

static void print_list(const Printer *printer, const char *brackets, const Id *types, uint32_t count) {
  buffer_u8(printer->out, (uint8_t)brackets[0]);
  for (uint32_t i = 0; i < count; i++) {
    if (i) buffer_append_text(printer->out, ", ");
    print_type(printer, types[i]);
  }
  buffer_u8(printer->out, (uint8_t)brackets[1]);
}

static void print_named(const Printer *printer, const Id *parts) {
  Bytes space = id_bytes(printer->ids, parts[PART_SPACE]);
  if (id_is(printer->ids, parts[PART_SCOPE], ID_NAMED)) {
    print_type(printer, parts[PART_SCOPE]);
    buffer_u8(printer->out, '+');
  } else if (space.size) {
    buffer_append(printer->out, space);
    buffer_u8(printer->out, '.');
  }
  buffer_append(printer->out, id_bytes(printer->ids, parts[PART_TYPE_NAME]));
}

static void print_parameter(const Printer *printer, IdList arguments, uint32_t number, const char *prefix) {
  if (number < arguments.count)
    print_type(&(Printer){.out = printer->out, .ids = printer->ids}, arguments.items[number]);
  else
    buffer_format(printer->out, "%s%u", prefix, number);
}

static void print_type(const Printer *printer, Id id) {
  const Identity *type = id_get(printer->ids, id);
  Buffer *out = printer->out;
  switch (type->kind) {
  case ID_NAMED: print_named(printer, type->parts); return;
  case ID_PRIMITIVE: buffer_format(out, "System.%s", element_type_name(type->number)); return;
  case ID_VAR: print_parameter(printer, printer->of_type, type->number, "!"); return;
  case ID_MVAR: print_parameter(printer, printer->of_method, type->number, "!!"); return;
  case ID_MODIFIED:
  case ID_FUNCTION: print_type(printer, type->parts[type->count - 1]); return;
  case ID_WRAPPED:
    print_type(printer, type->parts[0]);
    buffer_append_text(out, type->number == ELEMENT_PTR ? "*" : type->number == ELEMENT_BYREF ? "&" : "[]");
    return;
  case ID_ARRAY:
    print_type(printer, type->parts[0]);
    buffer_append_text(out, type->number == 1 ? "[*" : "[");
    for (uint32_t i = 1; i < type->number; i++) buffer_u8(out, ',');
    buffer_u8(out, ']');
    return;
  case ID_INSTANCE:
  case ID_SIGNATURE:
    print_type(printer, type->parts[0]);
    if (type->kind == ID_SIGNATURE) buffer_u8(out, ' ');
    print_list(printer, type->kind == ID_SIGNATURE ? "()" : "[]", type->parts + 1, type->count - 1);
    return;
  default: id_print(out, printer->ids, id);
  }
}

static bool is_void(const Identities *ids, Id type) {
  while (id_is(ids, type, ID_MODIFIED)) type = id_part(ids, type, 1);
  return id_is(ids, type, ID_PRIMITIVE) && id_get(ids, type)->number == ELEMENT_VOID;
}

// 0 for a task that has none.
static Id result_of_task(const Identities *ids, Id task) {
  while (id_is(ids, task, ID_MODIFIED)) task = id_part(ids, task, 1);
  return id_is(ids, task, ID_INSTANCE) && id_get(ids, task)->count == 2 ? id_part(ids, task, 1) : 0;
}

bool perfmap_name(R2rImage *image, uint32_t body, Buffer *name) {
  R2rNames *names = r2r_own_names(image);
  const Identities *ids = &names->profile->ids;
  Id id = r2r_method_of_body(names, body).id;
  if (!id) return false;
  const Identity *method = id_get(ids, id), *owner = id_get(ids, method->parts[PART_OWNER]);
  const Identity *signature = id_get(ids, method->parts[PART_SIGNATURE]);
  Printer printer = {name, ids, .of_method = {method->parts + PART_ARGUMENTS, method->count - PART_ARGUMENTS}};
  if (owner->kind == ID_INSTANCE) printer.of_type = (IdList){owner->parts + 1, owner->count - 1};
  bool is_resumption = r2r_is_resumption(image, body);
  Id result = r2r_is_async_variant(image, body) ? result_of_task(ids, signature->parts[0]) : signature->parts[0];
  if (is_resumption) {
    buffer_append_text(name, "System.Object ");
  } else if (result && !is_void(ids, result)) {
    print_type(&printer, result);
    buffer_u8(name, ' ');
  }
  print_type(&printer, method->parts[PART_OWNER]);
  buffer_append_text(name, "::");
  buffer_append(name, id_bytes(ids, method->parts[PART_NAME]));
  if (is_resumption)
    buffer_append_text(name, "(System.Object, System.Byte&)");
  else
    print_list(&printer, "()", signature->parts + 1, signature->count - 1);
  return true;
}
