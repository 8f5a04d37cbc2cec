// The stored form of method headers and exception sections (ECMA-335 II.25.4), for their reader and writer.
#pragma once

enum {
  HEADER_FORMAT = 0x3,
  HEADER_TINY = 0x2,
  HEADER_FAT = 0x3,
  HEADER_MORE_SECTIONS = 0x8,
  HEADER_INIT_LOCALS = 0x10,
  HEADER_SIZE_SHIFT = 12,
  FAT_HEADER_SIZE = 12,
  TINY_CODE_LIMIT = 64,
  TINY_MAX_STACK = 8,
};

enum {
  SECTION_EXCEPTIONS = 0x1,
  SECTION_FAT = 0x40,
  SECTION_MORE = 0x80,
  SECTION_HEADER_SIZE = 4,
  SMALL_CLAUSE_SIZE = 12,
  FAT_CLAUSE_SIZE = 24,
  SMALL_CLAUSE_LIMIT = 20,
};
