#include "analysis/await.h"

#include "analysis/generated.h"
#include "metadata/resolve.h"

// A method of the framework's tasks, awaiters and AsyncHelpers.
static bool calls(const IlFlowgraph *graph, uint32_t index, const char *name) {
  const IlInstruction *call = &graph->instructions[index];
  Module *module = graph->method.module;
  if (call->opcode != OP_CALL && call->opcode != OP_CALLVIRT) return false;
  Token callee = (Token)call->operand;
  if (token_table(callee) == TABLE_METHODSPEC) callee = module_token(module, METHODSPEC_METHOD, callee);
  if (strcmp(module_member_name(module, callee), name) != 0) return false;
  Item type = resolve_type(module, member_parent(module, callee));
  Token outer = type.module ? module_owner(type.module, type.token) : 0;
  const char *space = type.module ? module_type_name(type.module, outer ? outer : type.token).space : "";
  return strcmp(space, "System.Threading.Tasks") == 0 || strcmp(space, "System.Runtime.CompilerServices") == 0;
}

// A struct goes through a local, for its address. Gives the index after that.
static uint32_t past_local(const IlFlowgraph *graph, uint32_t index, uint32_t end) {
  const IlInstruction *at = &graph->instructions[index];
  bool is_spilled =
      index + 2 < end && at[0].opcode == OP_STLOC && at[1].opcode == OP_LDLOCA && at[0].operand == at[1].operand;
  return is_spilled ? index + 2 : index;
}

// What the result goes to, or is combined with, may be loaded before it.
static uint32_t first_use(const IlFlowgraph *graph, const IlBlock *block, int64_t local) {
  uint32_t index = block->first;
  for (const IlInstruction *at = &graph->instructions[index]; index + 1 < block->end; at++, index++)
    if (at->opcode >= OP_LDLOC && at->opcode <= OP_STLOC && at->operand == local) break;
  return index;
}

// A local of the program's own may be read again.
static bool is_only_for_calls(const IlFlowgraph *graph, uint32_t store) {
  int64_t slot = graph->instructions[store].operand;
  for (uint32_t i = 1; i < graph->instruction_count; i++) {
    const IlInstruction *use = &graph->instructions[i];
    if ((use->opcode == OP_LDLOC || use->opcode == OP_LDLOCA) && use->operand == slot &&
        (use->opcode == OP_LDLOC || use[-1].opcode != OP_STLOC || use[-1].operand != slot))
      return false;
  }
  return true;
}

static bool take_struct(const IlFlowgraph *graph, uint32_t *index, uint32_t end) {
  uint32_t store = *index;
  *index = past_local(graph, store, end);
  return *index < end && (*index == store || is_only_for_calls(graph, store));
}

bool await_find(const IlFlowgraph *graph, uint32_t call, Await *await) {
  uint32_t end = graph->blocks[il_flowgraph_block_at(graph, graph->instructions[call].offset)].end, at = call + 1;
  if (!take_struct(graph, &at, end)) return false;
  if (at + 1 < end && graph->instructions[at].opcode == OP_LDC_I4 && calls(graph, at + 1, "ConfigureAwait")) {
    at += 2;
    if (!take_struct(graph, &at, end)) return false;
  }
  *await = (Await){at, at};
  if (calls(graph, at, "get_Result") || calls(graph, at, "Await")) return true;
  if (!calls(graph, at, "GetAwaiter") || at + 1 == end || past_local(graph, at + 1, end) != at + 3) return false;
  uint32_t store = at + 1;
  *await = (Await){at + 3, at + 3};
  if (calls(graph, await->last, "GetResult")) return is_only_for_calls(graph, store);
  Item method = graph->method;
  if (!generated_is_state_machine(method.module, item_owner(method).token))
    return false; // the awaiter may be used again
  if (await->last + 2 != end || !calls(graph, await->last, "get_IsCompleted")) return false;
  const IlInstruction *branch = &graph->instructions[await->last + 1];
  if (branch->opcode != OP_BRTRUE) return false;
  uint32_t resumed =
      first_use(graph, &graph->blocks[graph->block_starting[branch->operand]], graph->instructions[store].operand);
  await->result = resumed + 1;
  return await->result < graph->instruction_count && graph->instructions[resumed].opcode == OP_LDLOCA &&
         graph->instructions[resumed].operand == graph->instructions[store].operand &&
         calls(graph, await->result, "GetResult");
}
