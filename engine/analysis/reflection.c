// A Reflection's life, and what it remembers of each module.
#include "analysis/inquiry.h"

#include "base/prefetch.h"

static const Table referring_tables[] = {TABLE_MEMBERREF, TABLE_TYPESPEC, TABLE_METHODSPEC};

Reflection *reflection_new(Plan *plan) {
  Reflection *reflection = NEW(Reflection, 1);
  reflection->plan = plan;
  reflection->modules = NEW(ReflectedModule, plan->file_count);
  for (uint32_t i = 0; i < plan->file_count; i++) pthread_mutex_init(&reflection->modules[i].lock, NULL);
  return reflection;
}

static void forget(ReflectedModule *module) {
  Knowledge *knowledge = atomic_exchange(&module->knowledge, NULL);
  if (!knowledge) return;
  annotations_free(&knowledge->annotations);
  for (size_t i = 0; i < COUNT_OF(referring_tables); i++) free(knowledge->interests[referring_tables[i]]);
  FOR_EACH (code, knowledge->generated) {
    generated_free(*code);
    free(*code);
  }
  FOR_EACH (locals, knowledge->locals) {
    scanner_free(&(*locals)->scanner);
    arena_free(&(*locals)->arena);
    pthread_mutex_destroy(&(*locals)->lock);
    free(*locals);
  }
  VECTOR_FREE(knowledge->generated);
  VECTOR_FREE(knowledge->locals);
  map_free(&knowledge->generated_by_type);
  map_free(&knowledge->locals_by_method);
  pthread_mutex_destroy(&knowledge->lock);
  free(knowledge);
}

void reflection_free(Reflection *reflection) {
  if (!reflection) return;
  for (uint32_t i = 0; i < reflection->plan->file_count; i++) {
    forget(&reflection->modules[i]);
    VECTOR_FREE(reflection->modules[i].added);
    pthread_mutex_destroy(&reflection->modules[i].lock);
  }
  arena_free(&reflection->arena);
  free(reflection->modules);
  free(reflection);
}

Knowledge *knowledge_read(Reflection *reflection, Module *module) {
  ReflectedModule *reflected = &reflection->modules[module->index];
  pthread_mutex_lock(&reflected->lock);
  Knowledge *knowledge = reflected->knowledge;
  if (!knowledge) {
    knowledge = NEW(Knowledge, 1);
    pthread_mutex_init(&knowledge->lock, NULL);
    annotations_read(&knowledge->annotations, module, reflected->added.items, reflected->added.count);
    for (size_t i = 0; i < COUNT_OF(referring_tables); i++)
      knowledge->interests[referring_tables[i]] = NEW(_Atomic(uint16_t), module->row_counts[referring_tables[i]] + 1);
    reflected->knowledge = knowledge;
  }
  pthread_mutex_unlock(&reflected->lock);
  return knowledge;
}

void reflection_prefetch(const Reflection *reflection, Item item) {
  const Knowledge *knowledge = reflection->modules[item.module->index].knowledge;
  uint32_t table = token_table(item.token), row = token_row(item.token);
  if (!knowledge) return;
  if (table <= TABLE_METHOD && knowledge->annotations.traits[table])
    prefetch(&knowledge->annotations.traits[table][row]);
  if (knowledge->interests[table]) prefetch(&knowledge->interests[table][row]);
}

static Bytes copy_text(Arena *arena, Bytes text) { return text.data ? arena_copy(arena, text) : text; }

// None of the attributes that matter here takes an array.
static const AttributeArguments *copy_arguments(Arena *arena, const AttributeArguments *arguments) {
  AttributeArguments *copy = ARENA_NEW(arena, AttributeArguments, 1);
  if (!arguments) return copy;
  AttributeValue *values = ARENA_UNSET(arena, AttributeValue, arguments->count);
  for (uint32_t i = 0; i < arguments->count; i++) {
    const AttributeValue *value = &arguments->values[i];
    values[i] = (AttributeValue){.element = value->element,
                                 .is_null = value->is_null,
                                 .integer = value->integer,
                                 .text = copy_text(arena, value->text),
                                 .name = copy_text(arena, value->name)};
  }
  *copy = (AttributeArguments){arguments->fixed_count, arguments->count, values};
  return copy;
}

void reflection_add_attribute(Reflection *reflection, Item target, int32_t parameter, const char *space,
                              const char *name, const AttributeArguments *arguments) {
  Note note = {.kind = note_kind(space, name), .target = target.token, .parameter = parameter};
  if (!note.kind || !target.module) return;
  note.arguments = copy_arguments(&reflection->arena, arguments);
  ReflectedModule *reflected = &reflection->modules[target.module->index];
  VECTOR_PUSH(reflected->added, note);
  // What other modules remember of their references rests on this one's annotations.
  if (reflected->knowledge)
    for (uint32_t i = 0; i < reflection->plan->file_count; i++) forget(&reflection->modules[i]);
}

const GeneratedCode *inquiry_generated_code(const Inquiry *inquiry, Item item) {
  Knowledge *knowledge = knowledge_of(inquiry->reflection, item.module);
  Item type = {item.module, generated_user_type(item)};
  pthread_mutex_lock(&knowledge->lock);
  uint64_t *index = map_at(&knowledge->generated_by_type, item_key(type));
  if (!*index) {
    GeneratedCode *code = NEW(GeneratedCode, 1);
    *code = generated_read(type, inquiry->scratch);
    VECTOR_PUSH(knowledge->generated, code);
    *index = knowledge->generated.count;
  }
  const GeneratedCode *code = knowledge->generated.items[*index - 1];
  pthread_mutex_unlock(&knowledge->lock);
  return code;
}
