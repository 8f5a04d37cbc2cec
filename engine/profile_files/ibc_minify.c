// Turns the plain IBC data that ibc_write gives into the minified form, which takes half the room and has no scenarios.
#include "profile_files/ibc.h"

#include "profile_files/ibc_format.h"

enum { NO_SLOT = UINT8_MAX, WRITTEN_SECTIONS = 3 };

static void write_number(Buffer *out, uint32_t number) {
  for (; number >= 0x80; number >>= 7) buffer_u8(out, (uint8_t)(number | 0x80));
  buffer_u8(out, (uint8_t)number);
}

// A top byte of 0 repeats that of the previous token, and 0xFF stands for 0.
static void write_token(Buffer *out, Token token, Token *previous) {
  uint32_t table = token_table(token);
  write_number(out, token_make(table == token_table(*previous) ? 0 : table ? table : UINT8_MAX, token_row(token)));
  *previous = token;
}

// Empties the record.
static void write_record(Buffer *out, Buffer *record) {
  write_number(out, (uint32_t)record->size);
  buffer_append(out, buffer_view(record));
  record->size = 0;
}

static Cursor next_record(Cursor *plain) {
  return cursor_over(cursor_bytes(plain, cursor_u32(plain) - sizeof(uint32_t)));
}

// False for a method whose first count is not its entry's: there is no way to say that this one is unknown.
static bool minify_blocks(Cursor plain, uint32_t runs, Buffer *out, Buffer *record) {
  uint32_t methods = cursor_u32(&plain), total = 0;
  Token previous = token_make(TABLE_METHOD, 0);
  buffer_u32(out, runs);
  buffer_u32(out, 0);
  buffer_u32(out, methods);
  while (methods--) {
    Cursor from = next_record(&plain);
    cursor_u32(&from); // no details
    write_token(record, cursor_u32(&from), &previous);
    write_number(record, cursor_u32(&from));
    uint32_t blocks = cursor_u32(&from);
    if (cursor_u32(&from) != 0) return false;
    write_number(record, cursor_u32(&from));
    write_number(record, blocks - 1);
    while (cursor_left(&from)) write_number(record, cursor_u32(&from));
    write_record(out, record);
    total += blocks;
  }
  store_u32(out->data + sizeof(uint32_t), total);
  return true;
}

static void minify_list(Cursor plain, Buffer *out) {
  uint32_t values[NO_SLOT], known = 0, count = cursor_u32(&plain);
  Token previous = token_make(TABLE_METHOD, 0);
  for (buffer_u32(out, count); count--;) {
    write_token(out, cursor_u32(&plain), &previous);
    uint32_t flags = cursor_u32(&plain), slot = 0;
    cursor_u32(&plain); // the mask
    while (slot < known && values[slot] != flags) slot++;
    buffer_u8(out, (uint8_t)slot);
    if (slot == known) buffer_u32(out, flags);
    if (slot == known && known < NO_SLOT) values[known++] = flags;
  }
}

static void minify_blobs(Cursor plain, Buffer *out, Buffer *record) {
  Token previous = 0, assembly = token_make(TABLE_ASSEMBLYREF, 0), space = token_make(IBC_TOKEN_NAMESPACE, 0),
        type = token_make(IBC_TOKEN_TYPE, 0), signature = token_make(IBC_TOKEN_SIGNATURE, 0);
  while (cursor_left(&plain)) {
    Cursor from = next_record(&plain);
    uint32_t kind = cursor_u32(&from);
    write_number(record, kind);
    write_token(record, cursor_u32(&from), &previous);
    if (kind == IBC_TYPE) write_token(record, cursor_u32(&from), &assembly);
    if (kind == IBC_TYPE || kind == IBC_METHOD) {
      write_token(record, cursor_u32(&from), &type);
      write_token(record, cursor_u32(&from), kind == IBC_TYPE ? &space : &signature);
    }
    if (kind != IBC_BLOBS_END) write_number(record, cursor_u32(&from));
    buffer_append(record, cursor_rest(&from));
    write_record(out, record);
  }
}

void ibc_minify(Buffer *data) {
  static const uint32_t kinds[WRITTEN_SECTIONS] = {IBC_BLOCKS, IBC_LISTS + TABLE_METHOD, IBC_BLOBS};
  Bytes plain = buffer_view(data);
  Cursor table = cursor_over(bytes_from(plain, IBC_HEADER_SIZE)), from[IBC_SECTION_KINDS] = {0};
  for (uint32_t count = cursor_u32(&table); count--;) {
    uint32_t kind = cursor_u32(&table), offset = cursor_u32(&table);
    from[kind] = cursor_over(bytes_slice(plain, offset, cursor_u32(&table)));
  }
  Buffer sections[WRITTEN_SECTIONS] = {0}, record = {0};
  if (minify_blocks(from[kinds[0]], cursor_u32(&from[IBC_SCENARIOS]), &sections[0], &record)) {
    minify_list(from[kinds[1]], &sections[1]);
    minify_blobs(from[kinds[2]], &sections[2], &record);
    data->size = IBC_HEADER_SIZE;
    data->data[IBC_FLAGS_AT] |= IBC_MINIFIED;
    ibc_write_sections(kinds, sections, WRITTEN_SECTIONS, data);
  }
  for (size_t i = 0; i < WRITTEN_SECTIONS; i++) buffer_free(&sections[i]);
  buffer_free(&record);
}
