// A kept body: one look at each token, and a scan only where values matter.
#include "reflection/context.h"

#include "metadata/resolve.h"

// Shared locals settle in two or three rounds. Each further one lengthens a chain of copies by one.
enum { ROUND_LIMIT = 64 };

uint32_t reflection_original_offset(const IlBody *body, uint32_t offset) {
  if (!body->offsets) return body->stored_size ? offset : NO_IL_OFFSET;
  uint32_t low = 0, high = body->offset_count;
  while (low < high) {
    uint32_t middle = low + (high - low) / 2;
    if (body->offsets[middle].boundary <= offset)
      low = middle + 1;
    else
      high = middle;
  }
  return low ? body->offsets[low - 1].old_offset : 0;
}

static void examine_call(const ReflectionContext *around, Item method, uint32_t interest) {
  if (interest & TRAIT_INTRINSIC || !(interest & (TRAIT_REQUIRES | TRAIT_PINVOKE))) return;
  ReflectionContext call = *around;
  call.needs_caller = true;
  const ReflectionContext *context = &call;
  if (interest & TRAIT_REQUIRES) context_warn_of_requirement(context, method, requirement_for_users(context, method));
  if (interest & TRAIT_PINVOKE && pinvoke_uses_com(method))
    CONTEXT_WARN(context, 2050, "'%s' passes a COM interface, whose members only native code uses and may be removed.",
                 context_name(context, method));
}

// Why a body's values may matter.
enum {
  USE_OF_VALUES = 0x1,
  USE_OF_GET_TYPE = 0x2,
  USE_OF_REFLECTION = 0x4, // with the last: the object's type may be handed to code that can't be followed
};

static uint32_t use_by_call(const ReflectionContext *context, Item method, uint32_t interest) {
  if (interest & (interest & TRAIT_INTRINSIC ? TRAIT_DEMANDING : TRAIT_ANNOTATED | TRAIT_ANNOTATED_RESULT))
    return USE_OF_VALUES;
  if (!(interest & TRAIT_INTRINSIC)) return interest & TRAIT_REQUIRES ? USE_OF_REFLECTION : 0;
  Intrinsic intrinsic = slot_of_item(context->reflection, method, SLOT_INTRINSIC);
  if (intrinsic == INTRINSIC_OBJECT_GET_TYPE) return USE_OF_GET_TYPE;
  return intrinsic > INTRINSIC_OBJECT_GET_TYPE ? USE_OF_REFLECTION : 0;
}

static uint32_t use_by_field(Item field, Opcode opcode) {
  Cursor type = cursor_over(signature_result(signature_of(field.module, field.token)));
  bool only_reads = (opcode == OP_LDFLD || opcode == OP_LDSFLD) && signature_peek(&type) != ELEMENT_BYREF;
  return only_reads ? 0 : USE_OF_VALUES;
}

// An object's generic arguments were checked when it was made.
static bool only_mentions(const ReflectionContext *context, const IlInstruction *instruction, Item member) {
  Opcode opcode = instruction->opcode;
  if (!member.module)
    return (opcode != OP_LDTOKEN && opcode != OP_NEWARR && opcode != OP_BOX && opcode != OP_MKREFANY) ||
           !(traits_of_item(context->reflection, resolve_type(context->origin.module, (Token)instruction->operand)) &
             TRAIT_ANNOTATED_GENERICS);
  if (token_table(member.token) == TABLE_FIELD)
    return !(module_cell(member.module, FIELD_FLAGS, member.token) & MEMBER_STATIC);
  return !(module_cell(member.module, METHOD_FLAGS, member.token) & (MEMBER_STATIC | METHOD_RUNTIME_SPECIAL_NAME)) &&
         !rows_count(module_rows_of(member.module, GENERICPARAM_OWNER, member.token)) &&
         !type_is_value_type(item_owner(member));
}

static uint32_t examine_instruction(const ReflectionContext *context, const IlInstruction *instruction,
                                    uint32_t interest) {
  Token token = (Token)instruction->operand;
  Item member = resolve_member(context->origin.module, token);
  if (interest & INTEREST_INSTANTIATES) {
    ReflectionContext use = only_mentions(context, instruction, member) ? context_for_mention(context) : *context;
    context_instantiate_token(&use, context->origin, token);
  }
  if (!member.module) return 0;
  switch (instruction->opcode) {
  case OP_JMP:
  case OP_CALL:
  case OP_CALLVIRT:
  case OP_NEWOBJ: examine_call(context, member, interest); return use_by_call(context, member, interest);
  case OP_LDFTN:
  case OP_LDVIRTFTN:
  case OP_LDTOKEN: context_warn_of_access(context, member, true); return 0;
  default:
    context_warn_of_requirement(context, member, requirement_for_users(context, member));
    return interest & TRAIT_ANNOTATED ? use_by_field(member, instruction->opcode) : 0;
  }
}

static Value value_of_call(Scanner *scanner, Item method, const Site *site, Value result) {
  return context_call(scanner->context, &scanner->values, method, site, result);
}

static void examine_site(const ReflectionContext *context, Values *values, const Site *site) {
  Item method = context->origin;
  Possibility result = {.kind = POSSIBLY_RESULT, .item = method, .context = method.token};
  if (site->kind == SITE_CALL) {
    result.item.token = (Token)site->instruction->operand;
    Reflection *reflection = context->reflection;
    if (interest_in(reflection, module_cache(reflection, method.module), result.item.token))
      context_call(context, values, method, site, values_one(values, result));
  } else if (site->count) {
    const Possibility *place = site->kind == SITE_STORE ? site->place : &result;
    context_require_all(context, values, site->operands[0], place, context_promised(context, place));
  }
}

static Scan scan_body(ReflectionContext *context, Scanner *scanner, const IlFlowgraph *graph, bool is_coarse) {
  scanner->is_coarse = is_coarse;
  Scan scan = scanner_run(scanner, graph, context->scratch);
  for (uint32_t i = 0; i < scan.count; i++) {
    context->offset = reflection_original_offset(&graph->body, scan.sites[i]->instruction->offset);
    examine_site(context, &scanner->values, scan.sites[i]);
  }
  return scan;
}

// The framework's suppressions are written against the coarse view, so warnings come from that. Known types that
// only the exact view sees arrive are kept as well.
static void scan_both_ways(ReflectionContext *context, Scanner *scanner, const IlFlowgraph *graph) {
  if (!context_is_cautious(context)) {
    Scan coarse = scan_body(context, scanner, graph, true);
    if (!coarse.failure && !coarse.may_have_missed) return;
    context->is_silent = !coarse.failure;
  }
  Scan scan = scan_body(context, scanner, graph, false);
  if (scan.failure) CONTEXT_WARN(context, 2126, "Its use of reflection can't be followed: %s.", scan.failure);
}

static bool touches_hoisted(const IlFlowgraph *graph, bool stores) {
  for (uint32_t i = 0; i < graph->instruction_count; i++) {
    Opcode opcode = graph->instructions[i].opcode;
    if ((opcode == OP_LDFLD || opcode == OP_LDFLDA || (stores && opcode == OP_STFLD)) &&
        generated_hoisted_field(graph->method.module, (Token)graph->instructions[i].operand))
      return true;
  }
  return false;
}

// The methods' own bodies are read, since which of them are kept and folded is not known yet.
static void solve_shared_locals(const ReflectionContext *context, Scanner *scanner, Item user) {
  const GeneratedCode *code = context_generated_code(context, user);
  VECTOR(IlFlowgraph) graphs = {0};
  bool is_followed = true;
  for (Item method = user; method.token; method.token = (Token)map_get(&code->next, method.token)) {
    IlFlowgraph graph;
    Error error = {0};
    if (!il_has_body(method.module, method.token)) continue;
    if (!il_flowgraph_read(method, context->scratch, &graph, &error))
      is_followed = false;
    else if (touches_hoisted(&graph, true))
      VECTOR_PUSH(graphs, graph);
    error_clear(&error);
  }
  scanner->is_coarse = !context_is_cautious(context);
  scanner->follows_hoisted = scanner->hoisted_changed = true;
  for (uint32_t round = 0; scanner->hoisted_changed && round < ROUND_LIMIT; round++) {
    scanner->hoisted_changed = false;
    FOR_EACH (graph, graphs) {
      ArenaMark mark = arena_mark(context->scratch);
      is_followed &= !scanner_run(scanner, graph, context->scratch).failure;
      arena_release(context->scratch, mark);
    }
  }
  // Where that fails they read as fields without annotations, and so draw warnings.
  scanner->follows_hoisted = is_followed && !scanner->hoisted_changed;
  scanner->hoisted_are_final = true;
  VECTOR_FREE(graphs);
}

static Scanner reflection_scanner(Reflection *reflection, Arena *arena) {
  Scanner scanner = scanner_new(arena);
  scanner.plan = reflection->plan;
  scanner.is_coarse = scanner.sees_through_byrefs = true;
  scanner.call = value_of_call;
  return scanner;
}

static SharedLocals *shared_locals_of(Reflection *reflection, Item user) {
  ModuleCache *cache = module_cache(reflection, user.module);
  pthread_mutex_lock(&cache->lock);
  uint64_t *index = map_at(&cache->locals_by_method, user.token);
  if (!*index) {
    SharedLocals *made = NEW(SharedLocals, 1);
    pthread_mutex_init(&made->lock, NULL);
    made->scanner = reflection_scanner(reflection, &made->arena);
    VECTOR_PUSH(cache->locals, made);
    *index = cache->locals.count;
  }
  SharedLocals *locals = cache->locals.items[*index - 1];
  pthread_mutex_unlock(&cache->lock);
  return locals;
}

// The user's method whose locals a body shares, or 0.
static Token sharing_user(const ReflectionContext *context, const IlFlowgraph *graph) {
  Item method = graph->method;
  if (!touches_hoisted(graph, false)) return 0;
  if (generated_is_member(method)) return (Token)map_get(&context_generated_code(context, method)->users, method.token);
  return generated_is_type(method.module, item_owner(method).token) ? 0 : method.token;
}

static void follow_values(ReflectionContext *context, const IlFlowgraph *graph) {
  ReflectionContext values_only = *context;
  values_only.findings = NULL;
  Item user = {graph->method.module, sharing_user(context, graph)};
  if (!user.token) {
    Scanner scanner = reflection_scanner(context->reflection, context->scratch);
    scanner.context = &values_only;
    scan_both_ways(context, &scanner, graph);
    scanner_free(&scanner);
    return;
  }
  SharedLocals *locals = shared_locals_of(context->reflection, user);
  pthread_mutex_lock(&locals->lock);
  locals->scanner.context = &values_only;
  if (!locals->scanner.hoisted_are_final) solve_shared_locals(context, &locals->scanner, user);
  scan_both_ways(context, &locals->scanner, graph);
  locals->scanner.context = NULL;
  pthread_mutex_unlock(&locals->lock);
}

// A body whose branches are not valid can never run.
static void follow_values_in_sketch(ReflectionContext *context, const IlFlowgraph *sketch) {
  IlFlowgraph graph;
  Error error = {0};
  if (il_flowgraph_build(sketch->method, &sketch->body, context->scratch, &graph, &error))
    follow_values(context, &graph);
  error_clear(&error);
}

void reflection_examine_body(Reflection *reflection, const IlFlowgraph *graph, Arena *scratch,
                             ReflectionFindings *findings) {
  Item method = graph->method;
  const ModuleCache *cache = module_cache(reflection, method.module);
  ReflectionContext context = {reflection, findings, scratch, method, .offset = NO_IL_OFFSET};
  ReflectionContext mention = context_for_mention(&context);
  context_instantiate_signature(&mention, method, graph->body.locals);
  for (uint32_t i = 0; i < graph->body.region_count; i++)
    if (graph->body.regions[i].kind == REGION_CATCH)
      context_instantiate_token(&mention, method, graph->body.regions[i].catch_type);
  bool is_annotated = interest_in(reflection, cache, method.token) & (TRAIT_ANNOTATED | TRAIT_ANNOTATED_RESULT);
  uint32_t uses = is_annotated ? USE_OF_VALUES : 0;
  for (uint32_t i = 0; i < graph->token_count; i++) {
    const IlInstruction *instruction = &graph->instructions[graph->token_users[i]];
    uint32_t interest = interest_in(reflection, cache, (Token)instruction->operand);
    if (!interest || token_table((Token)instruction->operand) == TABLE_TYPEDEF) continue;
    context.offset = reflection_original_offset(&graph->body, instruction->offset);
    uses |= examine_instruction(&context, instruction, interest);
  }
  context.offset = NO_IL_OFFSET;
  context.needs_caller = true;
  bool is_stub = !graph->body.stored_size && !graph->body.offsets;
  if (!is_stub && (uses & USE_OF_VALUES || uses == (USE_OF_GET_TYPE | USE_OF_REFLECTION)))
    follow_values_in_sketch(&context, graph);
}
