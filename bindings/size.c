// Where a program's bytes are, as plain tables, and archives as files of a program.
#include "bindings/core.h"

#include "bindings/item.h"
#include "os/file.h"
#include "size/archive.h"
#include "size/size.h"

#include <strings.h>

#define WORK_CLASS "pgolua.size_work"

// Holds the engine's memory while Lua may raise an error.
typedef struct {
  Owner owner;
  SizeFile *files;
  uint32_t count;
  Bytes mapping;
  Archive archive;
} Work;

static const char *const contents[] = {"il", "metadata", "resources", "native", "other"};

static void release(Owner *owner) {
  Work *work = (Work *)owner;
  for (uint32_t i = 0; i < work->count; i++) size_file_free(&work->files[i]);
  free(work->files);
  archive_free(&work->archive);
  file_unmap(&work->mapping);
}

static void push_node(lua_State *L, const SizeTree *tree, const SizeNode *node) {
  static const char *const kinds[] = {"file", "namespace", "type", "method", "resource", "part"};
  lua_createtable(L, 0, 3 + SIZE_CONTENT_COUNT + (node->child_count || node->lacks_body));
  set_bytes(L, "name", node->name);
  set_text(L, "kind", kinds[node->kind]);
  set_integer(L, "bytes", (lua_Integer)node->total);
  for (SizeContent content = 0; content < SIZE_CONTENT_COUNT; content++)
    set_integer(L, contents[content], (lua_Integer)node->bytes[content]);
  if (node->lacks_body) {
    set_boolean(L, "lacks_body", true);
  }
  if (!node->child_count) return;
  lua_createtable(L, (int)node->child_count, 0);
  for (uint32_t i = 0; i < node->child_count; i++) {
    push_node(L, tree, &tree->nodes.items[tree->order[node->first_child + i]]);
    lua_rawseti(L, -2, i + 1);
  }
  set_field(L, "children");
}

static void choose_files(lua_State *L, int list, const Program *program, Work *work) {
  size_t count = lua_rawlen(L, list);
  luaL_argcheck(L, count <= program->files.count, list, "the program has fewer files");
  work->files = NEW(SizeFile, count + 1);
  for (; work->count < count; work->count++) {
    lua_rawgeti(L, list, work->count + 1);
    lua_Integer number = lua_tointeger(L, -1);
    luaL_argcheck(L, number >= 1 && number <= program->files.count, list, "the program has no such file");
    work->files[work->count].file = (uint32_t)number - 1;
    lua_pop(L, 1);
  }
}

static int measure(lua_State *L) {
  static const char *const depths[] = {"assembly", "namespace", "type", "method", NULL};
  ProgramHandle *handle = program_check(L, 1);
  luaL_checktype(L, 2, LUA_TTABLE);
  SizeKind depth = luaL_checkoption(L, 3, "method", depths);
  Work *work = owner_new(L, WORK_CLASS, sizeof *work, 1, release);
  choose_files(L, 2, handle->program, work);
  size_measure(handle->program, work->files, work->count, depth);
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  lua_newtable(L);
  lua_newtable(L);
  for (const SizeFile *file = work->files; file < work->files + work->count; file++) {
    if (error_failed(&file->error)) {
      push_text(L, file->error.message);
      return lua_error(L);
    }
    push_text(L, file->problem.message);
    list_append(L);
    push_node(L, &file->tree, &file->tree.nodes.items[SIZE_ROOT]);
    lua_rawseti(L, -3, file - work->files + 1);
  }
  owner_close(L, &work->owner);
  return 2;
}

// Lists a member under its archive's path. An assembly's name is that of its file, without the extension.
static void add_member(ProgramHandle *handle, const char *path, const ZipMember *member, Buffer *unpacked, bool ships) {
  Buffer *text = program_text(handle);
  buffer_format(text, "%s/%s%c", path, (const char *)member->name.data, '\0');
  size_t stem = text->size;
  const char *slash = strrchr((const char *)member->name.data, '/');
  const char *name = slash ? slash + 1 : (const char *)member->name.data, *extension = strrchr(name, '.');
  bool is_assembly = extension && (strcasecmp(extension, ".dll") == 0 || strcasecmp(extension, ".exe") == 0);
  if (is_assembly) buffer_append(text, (Bytes){(const uint8_t *)name, (size_t)(extension - name)});
  const char *both = buffer_text(text);
  uint32_t index = program_add(handle->program, both, is_assembly ? both + stem : NULL, ships);
  handle->program->files.items[index]->contents = *unpacked;
  *unpacked = (Buffer){0};
}

static size_t room_in(const Program *program) {
  size_t room = ARCHIVE_UNPACKED_LIMIT;
  FOR_EACH (file, program->files) room -= (*file)->contents.size;
  return room;
}

static int add_archive(lua_State *L) {
  ProgramHandle *handle = program_check(L, 1);
  const char *path = check_text(L, 2);
  bool ships = lua_isnoneornil(L, 3) || lua_toboolean(L, 3);
  if (handle->planned) return luaL_error(L, "a program takes no more files once it has a plan");
  Work *work = owner_new(L, WORK_CLASS, sizeof *work, 1, release);
  Archive *archive = &work->archive;
  Error *error = program_error(handle);
  if (!file_map(path, &work->mapping, error) ||
      !archive_list(archive, path, work->mapping, room_in(handle->program), error) ||
      !archive_unpack(archive, path, work->mapping, handle->program->pool, error))
    return program_raise(L, handle);
  uint32_t first = handle->program->files.count;
  for (uint32_t i = 0; i < archive->members.count; i++)
    add_member(handle, path, &archive->members.items[i], &archive->contents[i], ships);
  lua_newtable(L);
  for (uint32_t i = 0; i < archive->members.count; i++) {
    lua_newtable(L);
    set_bytes(L, "path", archive->members.items[i].name);
    set_integer(L, "number", first + i + 1);
    set_integer(L, "packed_bytes", (lua_Integer)archive->members.items[i].packed.size);
    if (!archive->members.items[i].is_deflated)
      set_integer(L, "offset", archive->members.items[i].packed.data - work->mapping.data);
    list_append(L);
  }
  owner_close(L, &work->owner);
  return 1;
}

static int read_member(lua_State *L) {
  const Program *program = program_check(L, 1)->program;
  lua_Integer number = luaL_checkinteger(L, 2);
  luaL_argcheck(L, number >= 1 && number <= program->files.count, 2, "the program has no such file");
  return push_bytes(L, buffer_view(&program->files.items[number - 1]->contents));
}

static int is_bundle(lua_State *L) {
  Bytes file = {0};
  Error unreadable = {0};
  PeImage image;
  bool is_mapped = file_map(check_text(L, 1), &file, &unreadable);
  // The SDK's own assemblies hold the signature too.
  bool is_managed = is_mapped && pe_read(&image, NULL, file, &unreadable) && pe_is_managed(&image);
  bool found = is_mapped && !is_managed && bundle_is(file);
  file_unmap(&file);
  error_clear(&unreadable);
  return push_boolean(L, found);
}

void bind_size(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"measure", measure}, {"add_archive", add_archive}, {"read_member", read_member}, {NULL, NULL}};
  owner_define(L, WORK_CLASS);
  class_extend(L, PROGRAM_CLASS, NULL, methods);
  lua_pushcfunction(L, is_bundle);
  set_field(L, "is_bundle");
}
