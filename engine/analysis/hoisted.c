#include "analysis/hoisted.h"

#include "analysis/constant.h"
#include "metadata/resolve.h"

enum { FIELD_LIMIT = 64 };

// The other fields hold parameters, which the method that makes the machine stores.
static bool is_local(const char *name) {
  const char *end = name[0] == '<' ? strrchr(name, '>') : NULL;
  return end && (end[1] == '5' || end[1] == '7' || end[1] == 's') && end[2] == '_';
}

uint32_t hoisted_index(const HoistedLocals *locals, Module *module, Token field) {
  Item named = locals->count ? resolve_member(module, field) : (Item){0};
  for (uint32_t i = 0; named.module == module && i < locals->count; i++)
    if (locals->fields[i] == named.token) return i;
  return NOT_HOISTED;
}

// No edge leads on from a filter or a `finally`.
static bool runs_out_of_order(const IlBody *body, uint32_t offset) {
  for (const IlRegion *region = body->regions; region < body->regions + body->region_count; region++) {
    bool is_filter = region->kind == REGION_FILTER;
    if (is_filter ? offset >= region->filter_start && offset < region->handler_start
                  : region->kind >= REGION_FINALLY && offset >= region->handler_start && offset < region->handler_end)
      return true;
  }
  return false;
}

static void rule_out(HoistedLocals *locals, const IlFlowgraph *graph, bool is_move_next) {
  for (uint32_t i = 0; i < graph->token_count; i++) {
    const IlInstruction *use = &graph->instructions[graph->token_users[i]];
    if (use->opcode != OP_LDFLDA && use->opcode != OP_STFLD) continue;
    uint32_t index = hoisted_index(locals, graph->method.module, (Token)use->operand);
    if (index != NOT_HOISTED &&
        (use->opcode == OP_LDFLDA || !is_move_next || runs_out_of_order(&graph->body, use->offset)))
      locals->fields[index] = locals->fields[--locals->count];
  }
}

HoistedLocals hoisted_locals_of(const IlFlowgraph *move_next, Arena *arena) {
  Module *module = move_next->method.module;
  Token type = module_owner(module, move_next->method.token);
  HoistedLocals locals = {ARENA_UNSET(arena, Token, FIELD_LIMIT), 0};
  FOR_EACH_ROW (field, module_members(module, TYPEDEF_FIELDS, type)) {
    if (locals.count == FIELD_LIMIT || !is_local(module_member_name(module, field))) continue;
    Element element = resolve_element(module, signature_result(signature_of(module, field)));
    if (element_size(element) || element == ELEMENT_STRING) locals.fields[locals.count++] = field;
  }
  rule_out(&locals, move_next, true);
  FOR_EACH_ROW (method, module_members(module, TYPEDEF_METHODS, type)) {
    if (!locals.count || method == move_next->method.token || !il_has_body(module, method)) continue;
    IlFlowgraph sibling;
    Error error = {0};
    if (il_flowgraph_read((Item){module, method}, arena, &sibling, &error))
      rule_out(&locals, &sibling, false);
    else
      locals.count = 0;
    error_clear(&error);
  }
  return locals;
}
