// What a method's folded body uses. This runs on the workers, which gather marks and mark nothing themselves.
#include "mark/marker.h"

#include "os/text.h"

// `isinst` alone need not keep a class: with the class gone, nothing is an instance of it.
static bool check_may_go(const Marker *marker, Item method, Token token) {
  if (token_table(token) == TABLE_TYPESPEC || !optimizes(marker, method.module, OPTIMIZE_UNUSED_TYPE_CHECKS))
    return false;
  Item type = resolve_type(method.module, token);
  // An implication must show that the check is no reason for the class to stay.
  return type.module && (marker->options.records_implications || !(marked_bits(marker, type) & KEPT)) &&
         !is_interface(type);
}

void bodies_follow_type_check(Marker *marker, Item method, Item reference) {
  Item type = resolve_type(reference.module, reference.token);
  if (marked_bits(marker, type) & KEPT) {
    MarkFact premise = marker->premise;
    add_premise(marker, row_mark(type, KEPT));
    mark(marker, reference, KEPT, "tests for");
    marker->premise = premise;
    return;
  }
  mark(marker, type, TYPE_CHECKED, NULL);
  mark_when(marker, (ConditionalMark){.needs = {row_mark(method, KEPT), row_mark(type, KEPT)},
                                      .then = row_mark(reference, KEPT),
                                      .reason = "tests for"});
  VECTOR_PUSH(marker->type_checks, row_mark(method, KEPT));
  VECTOR_PUSH(marker->type_checks, row_mark(type, KEPT));
}

static Use use_of(const Marker *marker, Item method, const IlInstruction *instruction, const IlInstruction *next) {
  Item operand = item_in_module(method, (Token)instruction->operand);
  switch (instruction->opcode) {
  case OP_LDFTN:
  case OP_LDVIRTFTN: return (Use){row_mark(operand, VISIBLE), "makes a delegate of"};
  case OP_LDTOKEN: return (Use){row_mark(operand, VISIBLE), "takes the handle of"};
  case OP_NEWARR: return (Use){row_mark(operand, VARIANT), "makes an array of"};
  case OP_ISINST:
    return (Use){row_mark(operand, check_may_go(marker, method, operand.token) ? TYPE_CHECKED : KEPT), "tests for"};
  case OP_CONSTRAINED:
    return (Use){row_mark(operand, next && next->opcode != OP_CALLVIRT ? VARIANT : KEPT), "dispatches on"};
  case OP_SIZEOF: return (Use){row_mark(operand, KEPT), "takes the size of"};
  default:
    return (Use){row_mark(operand, KEPT),
                 opcode_infos[instruction->opcode].operand == OPERAND_METHOD ? "calls" : "uses"};
  }
}

// `Assembly.Load("Name")` draws no warning, and fails if nothing else keeps that assembly.
static void gather_loaded_assembly(Marker *marker, Module *module, Token literal, Token call, WorkerOutput *output) {
  const char *name = module_member_name(module, call);
  if (strcmp(name, "Load") != 0 && strcmp(name, ".ctor") != 0) return;
  Buffer text = {0};
  if (module_type_is(module, member_parent(module, call), "System.Reflection",
                     name[0] == '.' ? "AssemblyName" : "Assembly") &&
      text_to_utf8(module_user_string(module, literal), &text)) {
    text.size = strcspn(buffer_text(&text), ",");
    Module *loaded = program_find_module(marker->program, buffer_view(&text));
    gather(marker, output, (Item){loaded, token_make(TABLE_MODULE, 1)}, KEPT, "loads");
  }
  buffer_free(&text);
}

static void gather_operands(Marker *marker, const IlFlowgraph *graph, Worker *worker, WorkerOutput *output) {
  const IlInstruction *end = graph->instructions + graph->instruction_count;
  bool is_asked = marker->defers, can_rewrite = true;
  for (uint32_t i = 0; i < graph->token_count; i++) {
    const IlInstruction *instruction = &graph->instructions[graph->token_users[i]];
    if (instruction->opcode == OP_LDSTR) {
      if (instruction + 1 < end && token_table((Token)instruction[1].operand) == TABLE_MEMBERREF)
        gather_loaded_assembly(marker, graph->method.module, (Token)instruction->operand, (Token)instruction[1].operand,
                               output);
      continue;
    }
    if (token_table((Token)instruction->operand) == TABLE_METHODSPEC)
      views_gather(marker, graph, (Token)instruction->operand, &worker->scratch, output);
    Use use = use_of(marker, graph->method, instruction, instruction + 1 < end ? instruction + 1 : NULL);
    uint32_t bits = row_mark_bits(use.marked);
    if (bits == TYPE_CHECKED && !is_asked) {
      can_rewrite = fold_can_rewrite(marker->fold_pass, graph->method, worker);
      is_asked = true;
    }
    if (bits == TYPE_CHECKED && can_rewrite)
      VECTOR_PUSH(output->uses, use);
    else
      gather(marker, output, item_in_module(graph->method, (Token)instruction->operand),
             bits == TYPE_CHECKED ? KEPT : bits, use.reason);
  }
}

static bool sketch_body(Marker *marker, Item method, Worker *worker, IlFlowgraph *sketch) {
  IlBody body;
  Error error = {0};
  if (il_planned_body(plan_of(marker->plan, method.module), method.token, &worker->scratch, &body, &error) &&
      il_flowgraph_sketch(method, &body, &worker->scratch, sketch, &error))
    return true;
  fold_note_error(marker->fold_pass, method, worker, &error);
  return false;
}

void bodies_gather_deferred(Marker *marker, Item method, Worker *worker, WorkerOutput *output) {
  IlFlowgraph sketch;
  if (!sketch_body(marker, method, worker, &sketch)) return;
  stack_gather_interfaces(marker, &sketch, output);
  uint32_t before_checks = output->uses.count;
  for (uint32_t i = 0; i < sketch.instruction_count; i++)
    if (sketch.instructions[i].opcode == OP_ISINST)
      gather(marker, output, item_in_module(method, (Token)sketch.instructions[i].operand), KEPT, "tests for");
  if (output->uses.count > before_checks && fold_can_rewrite(marker->fold_pass, method, worker))
    output->uses.count = before_checks;
}

void bodies_gather(Marker *marker, Item method, Worker *worker, WorkerOutput *output) {
  IlFlowgraph graph;
  fold_rewrite(marker->fold_pass, method, worker);
  if (!sketch_body(marker, method, worker, &graph)) return;
  const IlBody *body = &graph.body;
  gather_operands(marker, &graph, worker, output);
  for (uint32_t i = 0; i < body->region_count; i++)
    if (body->regions[i].catch_type)
      gather(marker, output, item_in_module(method, body->regions[i].catch_type), KEPT, "catches");
  if (body->locals.data) references_gather_signature(marker, method.module, body->locals, output);

  attributes_warn_of_removed(marker, &graph, &output->findings);
  reflection_examine_body(marker->reflection, &graph, &worker->scratch, &output->findings);
  (marker->defers ? stack_defer : stack_gather_interfaces)(marker, &graph, output);
}
