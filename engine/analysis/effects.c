#include "analysis/effects.h"

#include "analysis/dataflow.h"
#include "analysis/propagation.h"
#include "metadata/resolve.h"

enum { DEPTH_LIMIT = 8, BODIES_PER_QUESTION = 64, LARGEST_BODY = 2048 };

typedef struct {
  const Effects *effects;
  Item caller; // the method that was asked about
  Arena *arena;
  uint32_t depth, budget;
  Risk risk;          // the greatest that was met
  bool is_formatting; // it is a ToString, so what that formats in turn is taken on trust
} Question;

// What a value refers to: memory that the method made or has for itself, its first argument, or anything.
enum { OWN_MEMORY = 1, FIRST_ARGUMENT };

typedef struct {
  Dataflow flow;
  Question *question;
  Effect effect;
} Walk;

void effects_init(Effects *effects, uint32_t file_count) {
  *effects = (Effects){.noisy_types = NEW(_Atomic(U32Vector *), file_count), .file_count = file_count};
}

static void free_types(U32Vector *types) {
  if (types) VECTOR_FREE(*types);
  free(types);
}

void effects_free(Effects *effects) {
  for (uint32_t i = 0; i < effects->file_count; i++) free_types(effects->noisy_types[i]);
  free(effects->noisy_types);
  map_free(&effects->declared);
}

// The compiler writes the helpers of a `params` span into each assembly.
static uint32_t declaration_of(const Effects *effects, Item method) {
  if (!method.module) return 0;
  const char *name = module_member_name(method.module, method.token);
  if (strncmp(name, "InlineArray", strlen("InlineArray")) == 0 &&
      module_type_is(method.module, module_owner(method.module, method.token), "", "<PrivateImplementationDetails>"))
    return DECLARED | (strstr(name, "ElementRef") ? DECLARED_GIVES_FIRST : 0);
  return (uint32_t)map_get(&effects->declared, item_key(method));
}

bool effects_gives_first(const Effects *effects, Module *module, const IlInstruction *instruction) {
  Opcode opcode = instruction->opcode;
  if (opcode != OP_CALL && opcode != OP_CALLVIRT) return opcode == OP_LDFLDA || opcode == OP_LDELEMA;
  return declaration_of(effects, resolve_member(module, (Token)instruction->operand)) & DECLARED_GIVES_FIRST;
}

static Effect effect_of(Question *question, const IlFlowgraph *graph, const IlInstruction *instruction);

static Value step(Dataflow *flow, const IlInstruction *instruction, const Value *operands, uint32_t count) {
  Walk *walk = (Walk *)flow;
  Opcode opcode = instruction->opcode;
  Value first = count ? operands[0] : VALUE_UNKNOWN;
  Effect effect = walk->effect == EFFECT_CERTAIN ? EFFECT_NONE : effect_of(walk->question, flow->graph, instruction);
  if (effect == EFFECT_ON_FIRST && first != FIRST_ARGUMENT) effect = first == OWN_MEMORY ? EFFECT_NONE : EFFECT_CERTAIN;
  if (effect > walk->effect) walk->effect = effect;
  if (opcode == OP_NEWOBJ || opcode == OP_NEWARR || opcode == OP_LDLOCA || opcode == OP_LDARGA) return OWN_MEMORY;
  return effects_gives_first(walk->question->effects, flow->graph->method.module, instruction) ? first : VALUE_UNKNOWN;
}

static Value join(Dataflow *flow, Value known, Value arriving) {
  (void)flow;
  return known == arriving ? known : VALUE_UNKNOWN;
}

static Value initial(Dataflow *flow, uint32_t variable) {
  return variable == 0 && flow->argument_count ? FIRST_ARGUMENT : VALUE_UNKNOWN;
}

static Effect effect_of_body(Question *question, Item method) {
  static const Domain domain = {.step = step, .join = join, .initial = initial};
  if (question->depth == DEPTH_LIMIT || !question->budget || !il_has_body(method.module, method.token))
    return EFFECT_UNKNOWN;
  ArenaMark mark = arena_mark(question->arena);
  Walk walk = {.question = question};
  IlBody body;
  IlFlowgraph graph;
  Error ignored = {0};
  question->budget--;
  question->depth++;
  bool is_read = il_body_read(method.module, method.token, question->arena, &body, &ignored) &&
                 body.code.size <= LARGEST_BODY &&
                 il_flowgraph_build(method, &body, question->arena, &graph, &ignored) &&
                 dataflow_solve(&walk.flow, &graph, &domain, question->arena);
  question->depth--;
  error_clear(&ignored);
  arena_release(question->arena, mark);
  return is_read ? walk.effect : EFFECT_UNKNOWN;
}

// An explicit implementation has its interface's name first.
static bool is_called_to_format(Item method) {
  const char *name = module_member_name(method.module, method.token), *dot = strrchr(name, '.');
  name = dot ? dot + 1 : name;
  return module_cell(method.module, METHOD_FLAGS, method.token) & METHOD_VIRTUAL &&
         (strcmp(name, "ToString") == 0 || strcmp(name, "TryFormat") == 0 || strcmp(name, "get_Message") == 0 ||
          (strcmp(name, "Format") == 0 && signature_shape(method.module, method.token).parameter_count == 3));
}

static bool formats_noisily(const Question *outer, Item type) {
  FOR_EACH_ROW (token, module_members(type.module, TYPEDEF_METHODS, type.token)) {
    Item method = {type.module, token};
    if (!is_called_to_format(method) || declaration_of(outer->effects, method)) continue;
    Question question = {outer->effects, method, outer->arena, .budget = BODIES_PER_QUESTION, .is_formatting = true};
    Effect effect = effect_of_body(&question, method);
    if (effect == EFFECT_ON_FIRST || effect == EFFECT_CERTAIN) return true;
  }
  return false;
}

// Two threads may both work it out, and get the same.
static const U32Vector *noisy_types(const Question *question, Module *module) {
  _Atomic(U32Vector *) *known = &question->effects->noisy_types[module->index];
  if (*known) return *known;
  U32Vector *types = NEW(U32Vector, 1), *none = NULL;
  FOR_EACH_ROW (type, module_rows(module, TABLE_TYPEDEF))
    if (formats_noisily(question, (Item){module, type})) VECTOR_PUSH(*types, type);
  if (!atomic_compare_exchange_strong(known, &none, types)) free_types(types);
  return *known;
}

static bool derives_from(Item type, Item base) {
  for (uint32_t depth = 0; type.module && depth < INHERITANCE_LIMIT; depth++, type = resolve_base(type))
    if (item_equal(type, base)) return true;
  return false;
}

// The one type that a formatting call is about, where the call says.
static Item formatted_type(const IlFlowgraph *graph, const IlInstruction *call) {
  Module *module = graph->method.module;
  if (call > graph->instructions && call[-1].opcode == OP_CONSTRAINED)
    return resolve_type(module, (Token)call[-1].operand);
  if (token_table((Token)call->operand) != TABLE_METHODSPEC) return (Item){0};
  Instantiation arguments = instantiation_of(module, (Token)call->operand, NULL);
  return arguments.count == 1 ? resolve_signature_type(module, instantiation_argument(&arguments, 0).bytes) : (Item){0};
}

static bool has_noisy_relative(const Question *question, Module *module, Item type) {
  bool is_open = !type.module || module_cell(type.module, TYPEDEF_FLAGS, type.token) & TYPE_INTERFACE;
  FOR_EACH (token, *noisy_types(question, module))
    if (is_open || derives_from((Item){module, *token}, type) || derives_from(type, (Item){module, *token}))
      return true;
  return false;
}

// A ToString with an effect is sought in the caller's assembly, and in that of the type where the call names one.
static bool may_format_noisily(const Question *question, const IlFlowgraph *graph, const IlInstruction *call) {
  if (question->is_formatting) return false;
  Item type = formatted_type(graph, call);
  return has_noisy_relative(question, question->caller.module, type) ||
         (type.module && type.module != program_core_library(type.module->program) &&
          has_noisy_relative(question, type.module, type));
}

// A `beforefieldinit` type promises no time at which its constructor runs. Each instance of a generic type has its own.
static bool may_start_constructor(const Question *question, Item member) {
  Item type = item_owner(member);
  Module *module = type.module;
  if (module != question->caller.module &&
      module_first_member(module, token_make(TABLE_TYPEDEF, 1), TABLE_METHOD, ".cctor"))
    return true;
  return !(module_cell(module, TYPEDEF_FLAGS, type.token) & TYPE_BEFORE_FIELD_INIT) &&
         module_first_member(module, type.token, TABLE_METHOD, ".cctor") &&
         (!item_equal(type, item_owner(question->caller)) ||
          rows_count(module_rows_of(module, GENERICPARAM_OWNER, type.token)));
}

static void run_risk(Question *question, Risk risk) {
  if (risk > question->risk) question->risk = risk;
}

static bool may_be_overridden(Item method) {
  uint32_t flags = module_cell(method.module, METHOD_FLAGS, method.token);
  bool is_sealed = module_cell(method.module, TYPEDEF_FLAGS, module_owner(method.module, method.token)) & TYPE_SEALED;
  return flags & METHOD_VIRTUAL && !(flags & METHOD_FINAL) && !is_sealed;
}

static Effect effect_of_call(Question *question, const IlFlowgraph *graph, const IlInstruction *call) {
  Item callee = resolve_member(graph->method.module, (Token)call->operand);
  uint32_t declared = declaration_of(question->effects, callee);
  if (declared & DECLARED_FORMATTING && may_format_noisily(question, graph, call)) return EFFECT_CERTAIN;
  run_risk(question, declared & DECLARED_CHECK                                                  ? RISK_CHECK
                     : declared & DECLARED_MISHAP || (!declared && call->opcode == OP_CALLVIRT) ? RISK_MISHAP
                                                                                                : RISK_NONE);
  if (declared) return declared & DECLARED_ON_FIRST ? EFFECT_ON_FIRST : EFFECT_NONE;
  if (!callee.module || may_start_constructor(question, callee)) return EFFECT_UNKNOWN;
  bool is_static = module_cell(callee.module, METHOD_FLAGS, callee.token) & MEMBER_STATIC;
  if ((call->opcode == OP_CALLVIRT || is_static) && may_be_overridden(callee)) return EFFECT_UNKNOWN;
  return effect_of_body(question, callee);
}

static bool has_finalizer(Item type) {
  for (uint32_t depth = 0; resolve_base(type).module && depth < INHERITANCE_LIMIT; depth++, type = resolve_base(type))
    if (module_first_member(type.module, type.token, TABLE_METHOD, "Finalize")) return true;
  return false;
}

static Effect effect_of_new(Question *question, const IlFlowgraph *graph, const IlInstruction *instruction) {
  Module *module = graph->method.module;
  Item type = resolve_type(module, member_parent(module, (Token)instruction->operand));
  if (!type.module || has_finalizer(type)) return EFFECT_UNKNOWN;
  if (module_type_is(type.module, module_token(type.module, TYPEDEF_EXTENDS, type.token), "System",
                     "MulticastDelegate"))
    return EFFECT_NONE;
  Effect effect = effect_of_call(question, graph, instruction);
  return effect == EFFECT_ON_FIRST ? EFFECT_NONE : effect;
}

static bool is_check(Opcode opcode) {
  return (opcode >= OP_CONV_OVF_I1_UN && opcode <= OP_CONV_OVF_U_UN) ||
         (opcode >= OP_CONV_OVF_I1 && opcode <= OP_CONV_OVF_U8) ||
         (opcode >= OP_CONV_OVF_I && opcode <= OP_SUB_OVF_UN) || opcode == OP_UNBOX || opcode == OP_UNBOX_ANY ||
         opcode == OP_CASTCLASS;
}

static bool may_meet_mishap(Opcode opcode) {
  return (opcode >= OP_DIV && opcode <= OP_REM_UN) || (opcode >= OP_LDIND_I1 && opcode <= OP_LDIND_REF) ||
         (opcode >= OP_LDLEN && opcode <= OP_STELEM) || opcode == OP_LDOBJ || opcode == OP_LDFLD ||
         opcode == OP_LDFLDA || opcode == OP_NEWARR || opcode == OP_LDVIRTFTN;
}

static bool only_gives_result(Opcode opcode) {
  return constants_is_harmless(opcode) || is_check(opcode) || may_meet_mishap(opcode) || opcode == OP_BOX ||
         opcode == OP_ISINST || opcode == OP_LDTOKEN || opcode == OP_LDFTN || opcode == OP_SIZEOF;
}

static bool stores_through_first(Opcode opcode) {
  return (opcode >= OP_STIND_REF && opcode <= OP_STIND_R8) || (opcode >= OP_STELEM_I && opcode <= OP_STELEM_REF) ||
         opcode == OP_STIND_I || opcode == OP_STELEM || opcode == OP_STFLD || opcode == OP_STOBJ ||
         opcode == OP_INITOBJ;
}

static Effect effect_of(Question *question, const IlFlowgraph *graph, const IlInstruction *instruction) {
  Opcode opcode = instruction->opcode;
  // A loop may be waiting for another thread.
  if (instruction > graph->instructions && instruction[-1].opcode == OP_VOLATILE && opcode_infos[opcode].pushes)
    return EFFECT_UNKNOWN;
  run_risk(question, is_check(opcode) ? RISK_CHECK : may_meet_mishap(opcode) ? RISK_MISHAP : RISK_NONE);
  switch (opcode) {
  case OP_CALL:
  case OP_CALLVIRT: return effect_of_call(question, graph, instruction);
  case OP_NEWOBJ: return effect_of_new(question, graph, instruction);
  case OP_STSFLD: return EFFECT_CERTAIN;
  case OP_LDSFLD:
  case OP_LDSFLDA: {
    Item field = resolve_member(graph->method.module, (Token)instruction->operand);
    return field.module && !may_start_constructor(question, field) ? EFFECT_NONE : EFFECT_UNKNOWN;
  }
  case OP_RET:
  case OP_ENDFINALLY: return EFFECT_NONE;
  default:
    if (stores_through_first(opcode)) return EFFECT_ON_FIRST;
    return only_gives_result(opcode) || opcode_infos[opcode].flow == FLOW_PREFIX ? EFFECT_NONE : EFFECT_UNKNOWN;
  }
}

Conduct effects_of(const Effects *effects, const IlFlowgraph *graph, const IlInstruction *instruction, Arena *arena) {
  Question question = {effects, graph->method, arena, .budget = BODIES_PER_QUESTION};
  Effect effect = effect_of(&question, graph, instruction);
  return (Conduct){effect, question.risk};
}
