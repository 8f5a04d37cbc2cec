// A Reflection's life, and what it remembers of each module.
#include "reflection/context.h"

static const Table referring_tables[] = {TABLE_MEMBERREF, TABLE_TYPESPEC, TABLE_METHODSPEC};

Reflection *reflection_new(Plan *plan, bool is_cautious) {
  Reflection *reflection = NEW(Reflection, 1);
  reflection->plan = plan;
  reflection->is_cautious = is_cautious;
  reflection->warns_of_uses_only = intrinsics_are_of_net_11(program_core_library(plan->program));
  reflection->modules = NEW(ReflectedModule, plan->file_count);
  for (uint32_t i = 0; i < plan->file_count; i++) pthread_mutex_init(&reflection->modules[i].lock, NULL);
  return reflection;
}

void reflection_trust(Reflection *reflection, const Module *module) {
  reflection->modules[module->index].is_trusted = true;
}

// Code that does not ship is not read, so its attributes are all there is to go by.
bool reflection_trusts(const Reflection *reflection, const Module *module) {
  return !reflection->is_cautious || !module || !module->ships || reflection->modules[module->index].is_trusted;
}

static void forget(ReflectedModule *module) {
  ModuleCache *cache = atomic_exchange(&module->cache, NULL);
  if (!cache) return;
  annotations_free(&cache->annotations);
  for (size_t i = 0; i < COUNT_OF(referring_tables); i++) free(cache->interests[referring_tables[i]]);
  FOR_EACH (code, cache->generated) {
    generated_free(*code);
    free(*code);
  }
  FOR_EACH (locals, cache->locals) {
    scanner_free(&(*locals)->scanner);
    arena_free(&(*locals)->arena);
    pthread_mutex_destroy(&(*locals)->lock);
    free(*locals);
  }
  VECTOR_FREE(cache->generated);
  VECTOR_FREE(cache->locals);
  map_free(&cache->generated_by_type);
  map_free(&cache->locals_by_method);
  pthread_mutex_destroy(&cache->lock);
  free(cache);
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

ModuleCache *module_cache_read(Reflection *reflection, Module *module) {
  ReflectedModule *reflected = &reflection->modules[module->index];
  pthread_mutex_lock(&reflected->lock);
  ModuleCache *cache = reflected->cache;
  if (!cache) {
    cache = NEW(ModuleCache, 1);
    pthread_mutex_init(&cache->lock, NULL);
    annotations_read(&cache->annotations, module, reflected->added.items, reflected->added.count);
    for (size_t i = 0; i < COUNT_OF(referring_tables); i++)
      cache->interests[referring_tables[i]] = NEW(_Atomic(uint16_t), module->row_counts[referring_tables[i]] + 1);
    reflected->cache = cache;
  }
  pthread_mutex_unlock(&reflected->lock);
  return cache;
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
  if (reflected->cache)
    for (uint32_t i = 0; i < reflection->plan->file_count; i++) forget(&reflection->modules[i]);
}

const GeneratedCode *context_generated_code(const ReflectionContext *context, Item item) {
  ModuleCache *cache = module_cache(context->reflection, item.module);
  Item type = {item.module, generated_user_type(item)};
  pthread_mutex_lock(&cache->lock);
  uint64_t *index = map_at(&cache->generated_by_type, item_key(type));
  if (!*index) {
    GeneratedCode *code = NEW(GeneratedCode, 1);
    *code = generated_read(type, context->scratch);
    VECTOR_PUSH(cache->generated, code);
    *index = cache->generated.count;
  }
  const GeneratedCode *code = cache->generated.items[*index - 1];
  pthread_mutex_unlock(&cache->lock);
  return code;
}
