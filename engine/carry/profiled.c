// Finds the bodies of a profile's methods, each by its exact instantiation.
#include "carry/carrier.h"

#include "native/r2r_names.h"

// A method's rank is its place in the caller's list, from 1.
typedef struct {
  Profile *profile;
  Map by_method;     // by Id
  Map by_definition; // by item: the rank of an entry with no type arguments, which stands for all; and SOME_INSTANCE
  bool *has_methods; // by file
} Ranks;

#define SOME_INSTANCE (UINT64_C(1) << 32)

static void rank_methods(Ranks *ranks, Program *program, const Id *methods, uint32_t count) {
  Locator locator = {.profile = ranks->profile, .program = program};
  for (uint32_t rank = count; rank; rank--) {
    Id id = methods[rank - 1];
    Item definition = locate_method(&locator, id);
    if (!definition.module) continue;
    ranks->has_methods[definition.module->index] = true;
    uint64_t *known = map_at(&ranks->by_definition, item_key(definition));
    if (id_is(&ranks->profile->ids, id, ID_METHOD) && id_is_instantiated(&ranks->profile->ids, id)) {
      *known |= SOME_INSTANCE;
      *map_at(&ranks->by_method, id) = rank;
    } else {
      *known = (*known & SOME_INSTANCE) | rank;
    }
  }
  locator_free(&locator);
}

static void rank_bodies(const Ranks *ranks, const R2rImage *image, U32Vector *by_body) {
  R2rNames names = {.image = image, .profile = ranks->profile};
  for (uint32_t i = 0; i < image->bodies.count; i++) {
    uint64_t known = map_get(&ranks->by_definition, item_key((Item){image->module, r2r_own_method(image, i)}));
    Id instance = known & SOME_INSTANCE ? r2r_method_of_body(&names, i).id : 0;
    uint32_t exact = instance ? (uint32_t)map_get(&ranks->by_method, instance) : 0;
    VECTOR_PUSH(*by_body, exact ? exact : (uint32_t)known);
  }
  r2r_names_free(&names);
}

void carry_choose_methods(Carry *carry, Profile *profile, const Id *methods, uint32_t count) {
  Program *program = carry->plan->program;
  Ranks ranks = {.profile = profile, .has_methods = NEW(bool, carry->plan->file_count)};
  carry->ranks = NEW(U32Vector, carry->plan->file_count);
  rank_methods(&ranks, program, methods, count);
  for (uint32_t i = 0; i < carry->plan->file_count; i++) {
    Module *module = ranks.has_methods[i] ? program_module(program, i) : NULL;
    Error ignored = {0};
    R2rImage *image = module && module->ships && !carry_obstacle(module) ? r2r_open(module, &ignored) : NULL;
    if (image) rank_bodies(&ranks, image, &carry->ranks[i]);
    r2r_close(image);
    error_clear(&ignored);
  }
  map_free(&ranks.by_method);
  map_free(&ranks.by_definition);
  free(ranks.has_methods);
}
