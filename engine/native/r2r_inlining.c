// What was inlined into what, by a ReadyToRun image's tables.
#include "native/r2r_names.h"

enum { IS_FOREIGN = 1, HAS_FOREIGN_INLINERS = 2 };

// An entry is a count, and that many numbers.
typedef struct {
  Cursor cursor;
  uint32_t left;
} Numbers;

static uint32_t next_number(Numbers *numbers) {
  if (!numbers->left) return cursor_fail(&numbers->cursor);
  numbers->left--;
  return cursor_varint(&numbers->cursor);
}

static Item method_in(Module *module, uint32_t row, Numbers *numbers) {
  if (row > TOKEN_MAX_ROW || (module && !module_has(module, token_make(TABLE_METHOD, row))))
    cursor_fail(&numbers->cursor);
  return (Item){module, token_make(TABLE_METHOD, row)};
}

// A method from outside the version bubble is named by the fixup that checks its IL: the IL, its types, the method.
static Item foreign_method(R2rImage *image, uint32_t cell, Numbers *numbers) {
  R2rImport import = r2r_import(image, r2r_il_body_table(image), cell);
  cursor_blob(&import.cursor);
  for (uint32_t count = cursor_compressed(&import.cursor); count && !import.cursor.failed; count--)
    r2r_read_type(r2r_own_names(image), import.context, &import.cursor);
  Item method = r2r_read_method(r2r_own_names(image), import.context, &import.cursor).definition;
  if (import.cursor.failed) cursor_fail(&numbers->cursor);
  return method;
}

static void read_inliners(const R2rImage *image, Numbers *numbers, Item inlinee, Module *home, bool has_modules,
                          InlinePairs *pairs) {
  for (uint32_t row = 0; numbers->left && !numbers->cursor.failed;) {
    uint32_t value = next_number(numbers);
    row += value >> has_modules;
    Module *module = has_modules && value & IS_FOREIGN ? r2r_module(image, next_number(numbers)) : home;
    VECTOR_PUSH(*pairs, (InlinePair){inlinee, method_in(module, row, numbers)});
  }
}

static void read_component_entry(const R2rImage *image, Module *home, Numbers *numbers, InlinePairs *pairs) {
  uint32_t value = next_number(numbers);
  Module *module = value & IS_FOREIGN ? r2r_module(image, next_number(numbers)) : home;
  read_inliners(image, numbers, method_in(module, value >> 1, numbers), home, true, pairs);
}

static void read_image_entry(R2rImage *image, Numbers *numbers, InlinePairs *pairs) {
  bool has_modules = image->header.flags & R2R_MULTIMODULE_BUBBLE;
  uint32_t value = next_number(numbers);
  Item inlinee;
  if (value & IS_FOREIGN)
    inlinee = foreign_method(image, value >> 2, numbers);
  else
    inlinee = method_in(has_modules ? r2r_module(image, next_number(numbers)) : image->module, value >> 2, numbers);
  for (uint32_t count = value & HAS_FOREIGN_INLINERS ? next_number(numbers) : 0; count && !numbers->cursor.failed;
       count--) {
    Item inliner = foreign_method(image, next_number(numbers), numbers);
    VECTOR_PUSH(*pairs, (InlinePair){inlinee, inliner});
  }
  read_inliners(image, numbers, inlinee, has_modules ? inlinee.module : image->module, has_modules, pairs);
}

// `component` is null for the table that covers the whole image.
static bool read_table(R2rImage *image, const R2rComponent *component, InlinePairs *pairs, Error *error) {
  Bytes section = component ? r2r_read_section(image, component->header, R2R_SECTION_COMPONENT_INLINING, error)
                            : r2r_read_section(image, image->header, R2R_SECTION_INLINING, error);
  HashWalk walk = hash_walk(section);
  for (Numbers numbers; hash_next(&walk, &numbers.cursor);) {
    const uint8_t *entry = numbers.cursor.at;
    numbers.left = cursor_varint(&numbers.cursor);
    if (component)
      read_component_entry(image, component->module, &numbers, pairs);
    else
      read_image_entry(image, &numbers, pairs);
    // Each pair takes a byte of the file, unless entries overlap.
    if (numbers.cursor.failed || pairs->count > image->pe.file.size)
      return r2r_malformed(image, entry, "inlining entry", error);
  }
  return walk.items.failed ? r2r_malformed(image, section.data, "inlining table", error) : !error_failed(error);
}

bool r2r_read_inlining(R2rImage *image, Error *error) {
  if (image->inlined.count) return true;
  bool is_read = read_table(image, NULL, &image->inlined, error);
  FOR_EACH (component, image->components) is_read = is_read && read_table(image, component, &image->inlined, error);
  if (!is_read) image->inlined.count = 0;
  return is_read;
}
