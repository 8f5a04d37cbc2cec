#include "pe/debug.h"

#include "base/cursor.h"

uint32_t pe_debug_count(const PeImage *image) {
  return (uint32_t)(pe_bytes(image, image->directories[PE_DEBUG]).size / PE_DEBUG_ENTRY_SIZE);
}

PeDebugEntry pe_debug_entry(const PeImage *image, uint32_t index) {
  Bytes directory = pe_bytes(image, image->directories[PE_DEBUG]);
  Cursor cursor = cursor_over(bytes_from(directory, (size_t)index * PE_DEBUG_ENTRY_SIZE));
  PeDebugEntry entry;
  cursor_u32(&cursor); // characteristics
  entry.stamp = cursor_u32(&cursor);
  entry.major = cursor_u16(&cursor);
  entry.minor = cursor_u16(&cursor);
  entry.type = cursor_u32(&cursor);
  uint32_t size = cursor_u32(&cursor);
  cursor_u32(&cursor); // RVA
  entry.data = bytes_slice(image->file, cursor_u32(&cursor), size);
  return entry;
}

PeDebugEntry pe_debug_find(const PeImage *image, uint32_t type) {
  for (uint32_t i = 0; i < pe_debug_count(image); i++) {
    PeDebugEntry entry = pe_debug_entry(image, i);
    if (entry.type == type) return entry;
  }
  return (PeDebugEntry){0};
}

PeCodeView pe_codeview_of(PeDebugEntry entry) {
  Cursor cursor = cursor_over(entry.data);
  if (entry.type != PE_DEBUG_CODEVIEW || cursor_u32(&cursor) != PE_CODEVIEW_MAGIC) return (PeCodeView){0};
  PeCodeView view = {.portable = entry.minor == PE_CODEVIEW_PORTABLE, .stamp = entry.stamp};
  view.guid = cursor_bytes(&cursor, 16);
  cursor_u32(&cursor); // age
  view.path = cursor_text(&cursor);
  return cursor.failed ? (PeCodeView){0} : view;
}

PeCodeView pe_codeview(const PeImage *image) {
  PeCodeView found = {0};
  for (uint32_t i = 0; i < pe_debug_count(image) && !found.portable; i++) {
    PeCodeView view = pe_codeview_of(pe_debug_entry(image, i));
    if (view.guid.data) found = view;
  }
  return found;
}
