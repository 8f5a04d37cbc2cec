#include "analysis/scanner_run.h"

#include "metadata/resolve.h"

Scanner scanner_new(Arena *arena) { return (Scanner){.values = values_new(arena)}; }

void scanner_free(Scanner *scanner) {
  values_free(&scanner->values);
  map_free(&scanner->hoisted);
}

uint32_t scanner_parameter_direction(Item method, uint32_t sequence) {
  if (!method.module || token_table(method.token) != TABLE_METHOD) return 0;
  FOR_EACH_ROW (parameter, module_members(method.module, METHOD_PARAMS, method.token)) {
    if (module_cell(method.module, PARAM_SEQUENCE, parameter) != sequence) continue;
    uint32_t direction = module_cell(method.module, PARAM_FLAGS, parameter) & (PARAM_IN | PARAM_OUT);
    return direction == (PARAM_IN | PARAM_OUT) ? 0 : direction;
  }
  return 0;
}

static Value load_string(ScannerRun *run, Token token) {
  Possibility string = {.kind = POSSIBLY_STRING, .contents = module_user_string(run->method.module, token)};
  if (string.contents.data) return values_one(run->values, string);
  if (!run->scanner->plan) return VALUE_UNKNOWN;
  ModulePlan *plan = plan_of(run->scanner->plan, run->method.module);
  pthread_mutex_lock(&plan->lock);
  string.contents = plan_user_string(plan, token);
  Value value = string.contents.data ? values_one(run->values, string) : VALUE_UNKNOWN;
  pthread_mutex_unlock(&plan->lock);
  return value;
}

static Value load_token(ScannerRun *run, Token token) {
  Possibility handle = possible_type_of_token(run->method, token);
  Item member = resolve_member(run->method.module, token);
  if (member.module && token_table(member.token) == TABLE_METHOD)
    handle = (Possibility){.kind = POSSIBLY_METHOD, .item = member};
  else if (run->scanner->keeps_spellings && !member.module)
    handle.spelling = token;
  handle.is_handle = true;
  return values_one(run->values, handle);
}

static Value load_real(ScannerRun *run, const IlInstruction *instruction) {
  double real = il_real_operand(instruction);
  Possibility constant = {.kind = POSSIBLY_REAL};
  memcpy(&constant.number, &real, sizeof real);
  return values_one(run->values, constant);
}

// `typeof` is a call, but a reader thinks of it as a constant.
static Value type_from_handle(ScannerRun *run, Token callee, const Site *site, Value result) {
  Module *module = run->method.module;
  if (site->count != 1 || strcmp(module_member_name(module, callee), "GetTypeFromHandle") != 0 ||
      !module_type_is(module, member_parent(module, callee), "System", "Type"))
    return result;
  Value types = VALUE_NONE;
  FOR_EACH_POSSIBILITY (handle, run->values, site->operands[0]) {
    Possibility type = *handle;
    type.is_handle = false;
    values_add(run->values, &types, handle->is_handle ? values_one(run->values, type) : result);
  }
  return types;
}

// After a call, what was passed by reference holds whatever the callee left in that parameter.
static void assign_byrefs(ScannerRun *run, Token callee, const Value *operands, uint32_t count) {
  Module *module = run->method.module;
  Bytes signature = signature_of(module, callee);
  Cursor cursor = cursor_over(signature);
  uint32_t parameters = signature_method_header(&cursor).parameter_count, first = count - parameters;
  Possibility left = {.kind = POSSIBLY_PARAMETER, .item = {module, callee}, .context = run->method.token};
  if (first && !run->scanner->is_coarse && values_set(run->values, operands[0]).has_addresses)
    FOR_EACH_POSSIBILITY (it, run->values, operands[0])
      if (it->kind == POSSIBLY_VARIABLE) scanner_store_through(run, it->alone, VALUE_UNKNOWN);
  if (!memchr(signature.data, ELEMENT_BYREF, signature.size)) return;
  signature_type(&cursor);
  for (uint32_t i = 0; i < parameters; i++) {
    left.number = i + 1;
    if (signature_peek(&cursor) == ELEMENT_BYREF &&
        scanner_parameter_direction(resolve_member(module, callee), i + 1) != PARAM_IN)
      scanner_store_through(run, operands[first + i], values_one(run->values, left));
    signature_type(&cursor);
  }
}

static Value call(ScannerRun *run, const IlInstruction *instruction, const Value *operands, uint32_t count) {
  Scanner *scanner = run->scanner;
  Token callee = (Token)instruction->operand;
  Site site = {SITE_CALL, instruction, NULL, ARENA_UNSET(run->flow.arena, Value, count), count};
  for (uint32_t i = 0; i < count; i++)
    site.operands[i] = scanner->sees_through_byrefs ? scanner_dereference(run, operands[i]) : operands[i];
  scanner_record(run, SITE_CALL, NULL, site.operands, count);
  Value result = values_one(run->values, (Possibility){.kind = POSSIBLY_RESULT,
                                                       .is_new = instruction->opcode == OP_NEWOBJ,
                                                       .item = {run->method.module, callee},
                                                       .context = run->method.token,
                                                       .number = scanner->keeps_spellings ? instruction->offset : 0});
  result =
      scanner->call ? scanner->call(scanner, run->method, &site, result) : type_from_handle(run, callee, &site, result);
  for (uint32_t i = 0; i < count; i++) scanner_lose_elements(run, scanner_dereference(run, operands[i]));
  assign_byrefs(run, callee, operands, count);
  return result;
}

static Value load_element(ScannerRun *run, const Value *operands) {
  const Possibility *index = values_only(run->values, operands[1], POSSIBLY_INTEGER);
  return values_element(run->values, operands[0], index ? index->number : -1);
}

static Value load_indirect(ScannerRun *run, Value address) {
  if (run->scanner->is_coarse) return VALUE_UNKNOWN;
  FOR_EACH_POSSIBILITY (it, run->values, address)
    if (!it->is_address && it->kind != POSSIBLY_RESULT) return VALUE_UNKNOWN;
  return scanner_dereference(run, address);
}

// A failed `isinst` gives null, which asks nothing of reflection.
static Value cast(ScannerRun *run, Opcode opcode, Value value) {
  bool may_fail = opcode == OP_ISINST && !run->scanner->is_coarse;
  return may_fail ? values_join(run->values, value, values_null(run->values)) : value;
}

static Value box(ScannerRun *run, Token type, Value value) {
  if (!run->scanner->keeps_spellings) return run->scanner->is_coarse ? VALUE_UNKNOWN : value;
  Value boxed = VALUE_NONE, unknown = values_one(run->values, (Possibility){.kind = POSSIBLY_BOXED, .spelling = type});
  FOR_EACH_POSSIBILITY (it, run->values, value)
    values_add(run->values, &boxed, it->kind == POSSIBLY_UNKNOWN ? unknown : it->alone);
  return boxed;
}

// A compiler writes a small `long` as an `int` that it widens.
static Value widen(ScannerRun *run, Opcode opcode, Value value) {
  FOR_EACH_POSSIBILITY (it, run->values, value)
    if (it->kind != POSSIBLY_INTEGER || (opcode == OP_CONV_U8 && it->number < 0)) return VALUE_UNKNOWN;
  return value;
}

static Value step_on_memory(ScannerRun *run, Opcode opcode, const Value *operands, uint32_t count) {
  if (opcode >= OP_LDELEM_I1 && (opcode <= OP_LDELEM_REF || opcode == OP_LDELEM)) return load_element(run, operands);
  if ((opcode >= OP_LDIND_I1 && opcode <= OP_LDIND_REF) || opcode == OP_LDOBJ) return load_indirect(run, operands[0]);
  if (opcode >= OP_STELEM_I && opcode <= OP_STELEM) {
    scanner_store_element(run, operands[0], operands[1], operands[2]);
  } else if ((opcode >= OP_STIND_REF && opcode <= OP_STIND_R8) || opcode == OP_STIND_I || opcode == OP_STOBJ) {
    scanner_store_through(run, operands[0], operands[1]);
  } else if (opcode == OP_INITOBJ) {
    if (!run->scanner->is_coarse) scanner_store_through(run, operands[0], VALUE_UNKNOWN);
  } else if (opcode == OP_LDELEMA) {
    scanner_store_element(run, operands[0], operands[1], VALUE_UNKNOWN);
  } else if (opcode != OP_LDLEN && opcode != OP_CEQ && opcode != OP_CGT_UN) {
    for (uint32_t i = 0; i < count; i++) {
      scanner_lose_addresses(run, operands[i]);
      scanner_lose_elements(run, operands[i]);
    }
  }
  return VALUE_UNKNOWN;
}

static Value step(Dataflow *flow, const IlInstruction *instruction, const Value *operands, uint32_t count) {
  ScannerRun *run = (ScannerRun *)flow;
  Opcode opcode = instruction->opcode;
  Token token = (Token)instruction->operand;
  switch (opcode) {
  case OP_LDNULL: return values_null(run->values);
  case OP_LDC_I4:
  case OP_LDC_I8: return values_integer(run->values, instruction->operand);
  case OP_LDC_R4:
  case OP_LDC_R8: return load_real(run, instruction);
  case OP_LDSTR: return load_string(run, token);
  case OP_LDTOKEN: return load_token(run, token);
  case OP_LDARGA:
  case OP_LDLOCA: return scanner_variable_address(run, dataflow_variable(flow, instruction));
  case OP_LDFLD:
  case OP_LDSFLD: return scanner_load_field(run, token, false);
  case OP_LDFLDA:
  case OP_LDSFLDA: return scanner_load_field(run, token, true);
  case OP_STFLD:
  case OP_STSFLD: scanner_store_field(run, token, operands[count - 1]); return VALUE_UNKNOWN;
  case OP_CASTCLASS:
  case OP_ISINST: return cast(run, opcode, operands[0]);
  case OP_CONV_I8:
  case OP_CONV_U8: scanner_lose_addresses(run, operands[0]); return widen(run, opcode, operands[0]);
  case OP_BOX: return box(run, token, operands[0]);
  case OP_NEWARR: return scanner_new_array(run, operands[0]);
  case OP_CALL:
  case OP_CALLVIRT:
  case OP_NEWOBJ: return call(run, instruction, operands, count);
  case OP_RET: {
    Value result = count && run->scanner->sees_through_byrefs ? scanner_dereference(run, operands[0]) : operands[0];
    scanner_record(run, SITE_RETURN, NULL, &result, count);
    return VALUE_UNKNOWN;
  }
  default: return step_on_memory(run, opcode, operands, count);
  }
}

static Value join(Dataflow *flow, Value known, Value arriving) {
  return values_join(((ScannerRun *)flow)->values, known, arriving);
}

// An argument that is a byref holds the address of its parameter.
static void name_arguments(ScannerRun *run, const IlFlowgraph *graph, Arena *arena) {
  Cursor cursor = cursor_over(signature_of(run->method.module, run->method.token));
  MethodHeader header = signature_method_header(&cursor);
  run->has_this = signature_implies_this(header.convention);
  uint32_t count = header.parameter_count + run->has_this;
  run->trails = ARENA_NEW(arena, Trail, count + il_local_count(&graph->body));
  signature_type(&cursor);
  Possibility parameter = {.kind = POSSIBLY_PARAMETER, .item = run->method, .context = run->method.token};
  for (uint32_t i = 0; i < count; i++) {
    parameter.number = i + !run->has_this;
    parameter.is_address = parameter.number && signature_peek(&cursor) == ELEMENT_BYREF;
    if (parameter.number) signature_type(&cursor);
    run->trails[i].value = values_one(run->values, parameter);
  }
}

Scan scanner_run(Scanner *scanner, const IlFlowgraph *graph, Arena *arena) {
  const Domain domain = {.step = step,
                         .load = scanner_on_load,
                         .store = scanner_on_store,
                         .join = join,
                         .initial = scanner_initial,
                         .follows_addresses = true,
                         .goes_straight_down = scanner->is_coarse};
  ScannerRun run = {.scanner = scanner, .values = &scanner->values, .method = graph->method};
  run.recorded = ARENA_NEW(arena, RecordedSite *, graph->instruction_count);
  name_arguments(&run, graph, arena);
  if (!dataflow_solve(&run.flow, graph, &domain, arena))
    return (Scan){.failure = run.flow.failure, .failure_offset = run.flow.failure_offset};
  const Site **sites = ARENA_UNSET(arena, const Site *, run.site_count);
  uint32_t count = 0;
  for (uint32_t i = 0; i < graph->instruction_count; i++)
    for (const RecordedSite *recorded = run.recorded[i]; recorded; recorded = recorded->next)
      sites[count++] = &recorded->site;
  return (Scan){.sites = sites, .count = count, .may_have_missed = run.may_have_missed};
}
