#include "metadata/type_name.h"

#include "metadata/program.h"
#include "metadata/resolve.h"

typedef enum { TOP_LEVEL, BRACKETED, BARE_ARGUMENT } Position;

static bool is_space(uint8_t letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }

static void skip_spaces(Cursor *cursor) {
  while (is_space(cursor_peek(cursor))) cursor_u8(cursor);
}

static bool accept(Cursor *cursor, uint8_t wanted) {
  if (cursor_peek(cursor) != wanted) return false;
  cursor_u8(cursor);
  skip_spaces(cursor);
  return true;
}

static bool ends_identifier(uint8_t letter) { return !letter || strchr(",+&*[]", letter); }

static TypeName read_identifier(Cursor *cursor, bool has_namespace, Arena *arena) {
  Cursor end = *cursor;
  while (!ends_identifier(cursor_peek(&end)))
    if (cursor_u8(&end) == '\\') cursor_u8(&end);
  char *text = arena_take(arena, (size_t)(end.at - cursor->at) + 1), *out = text;
  while (cursor->at < end.at) {
    uint8_t letter = cursor_u8(cursor);
    *out++ = (char)(letter == '\\' ? cursor_u8(cursor) : letter);
  }
  *out = 0;
  if (out == text) cursor_fail(cursor);
  char *dot = has_namespace ? strrchr(text, '.') : NULL;
  if (dot && dot > text && dot[-1] == '.') dot--;
  if (!dot || dot == text) return (TypeName){"", text};
  *dot = 0;
  return (TypeName){text, dot + 1};
}

static void read_assembly(Cursor *cursor, ParsedTypeName *name, Position position) {
  const uint8_t *start = cursor->at;
  while (cursor_left(cursor) && !(position == BRACKETED && cursor_peek(cursor) == ']')) cursor_u8(cursor);
  name->qualifier = name->assembly = (Bytes){start, (size_t)(cursor->at - start)};
  const uint8_t *comma = memchr(start, ',', name->qualifier.size);
  if (comma) name->assembly.size = (size_t)(comma - start);
  while (name->assembly.size && is_space(start[name->assembly.size - 1])) name->assembly.size--;
  size_t size = name->assembly.size;
  bool is_quoted = size >= 2 && (start[0] == '"' || start[0] == '\'') && start[size - 1] == start[0];
  if (is_quoted) name->assembly = bytes_slice(name->assembly, 1, size - 2);
  if (!name->assembly.size) cursor_fail(cursor);
}

static bool opens_arguments(Cursor cursor) { return accept(&cursor, '[') && !strchr("],*", cursor_peek(&cursor)); }

static void read_suffixes(Cursor *cursor, ParsedTypeName *name) {
  for (;;) {
    if (accept(cursor, '*') || accept(cursor, '&')) {
      name->is_pointer = true;
    } else if (accept(cursor, '[')) {
      while (accept(cursor, ',') || accept(cursor, '*')) continue;
      name->is_array = accept(cursor, ']') || cursor_fail(cursor);
    } else {
      return;
    }
  }
}

static ParsedTypeName *read_name(Cursor *cursor, Position position, Arena *arena, uint32_t depth) {
  ParsedTypeName *name = ARENA_NEW(arena, ParsedTypeName, 1);
  if (depth > SIGNATURE_DEPTH_LIMIT) cursor_fail(cursor);
  name->outermost.name = read_identifier(cursor, true, arena);
  for (TypeNamePart *part = &name->outermost; accept(cursor, '+');) {
    TypeNamePart *nested = ARENA_NEW(arena, TypeNamePart, 1);
    nested->name = read_identifier(cursor, false, arena);
    part->nested = nested;
    part = nested;
  }
  if (opens_arguments(*cursor) && accept(cursor, '[')) {
    const ParsedTypeName **link = &name->arguments;
    do {
      bool bracketed = accept(cursor, '[');
      ParsedTypeName *argument = read_name(cursor, bracketed ? BRACKETED : BARE_ARGUMENT, arena, depth + 1);
      if (bracketed && !accept(cursor, ']')) cursor_fail(cursor);
      *link = argument;
      link = &argument->next;
    } while (accept(cursor, ','));
    if (!accept(cursor, ']')) cursor_fail(cursor);
  }
  read_suffixes(cursor, name);
  if (position != BARE_ARGUMENT && accept(cursor, ',')) read_assembly(cursor, name, position);
  return name;
}

const ParsedTypeName *type_name_parse(Bytes text, Arena *arena) {
  if (!text.size) return NULL;
  Cursor cursor = cursor_over(text);
  skip_spaces(&cursor);
  const ParsedTypeName *name = read_name(&cursor, TOP_LEVEL, arena, 0);
  return cursor.failed || cursor_left(&cursor) ? NULL : name;
}

Module *type_name_scope(const ParsedTypeName *name, Module *context) {
  if (!name->assembly.data && module_find_type(context, 0, name->outermost.name)) return context;
  if (!context->program) return NULL;
  return name->assembly.data ? program_find_module(context->program, name->assembly)
                             : program_core_library(context->program);
}

Item type_name_resolve_in(const ParsedTypeName *name, Module *scope) {
  Item type = resolve_type_name(scope, name->outermost.name);
  for (const TypeNamePart *part = name->outermost.nested; part && type.module; part = part->nested) {
    type.token = module_find_type(type.module, type.token, part->name);
    if (!type.token) return (Item){0};
  }
  return type;
}

Item type_name_resolve(const ParsedTypeName *name, Module *context) {
  return type_name_resolve_in(name, type_name_scope(name, context));
}
