#include "il/printer.h"

#include "metadata/names.h"
#include "os/text.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

static bool is_surrogate(uint32_t unit) { return (unit & 0xF800) == 0xD800; }

// C#'s escapes, which can also spell a lone surrogate.
static void print_literal(Buffer *out, Bytes utf16) {
  static const char special[] = "\"\\\n\r\t", escapes[] = "\"\\nrt";
  buffer_u8(out, '"');
  for (size_t at = 0; at < utf16.size; at += 2) {
    uint32_t unit = load_u16(utf16.data + at);
    const char *escape = unit && unit < 0x80 ? strchr(special, (int)unit) : NULL;
    if (escape)
      buffer_format(out, "\\%c", escapes[escape - special]);
    else if (unit >= ' ' && unit < 0x7F)
      buffer_u8(out, unit);
    else if (unit < 0xA0 || is_surrogate(unit) || !text_to_utf8(bytes_slice(utf16, at, 2), out))
      buffer_format(out, "\\u%04X", unit);
  }
  buffer_u8(out, '"');
}

static void print_targets(Buffer *out, Bytes code, const IlInstruction *instruction) {
  buffer_u8(out, '(');
  for (uint32_t i = 0; i < instruction->operand; i++)
    buffer_format(out, "%sIL_%04" PRIx64, i ? ", " : "", il_switch_target(code, instruction, i));
  buffer_u8(out, ')');
}

// With enough digits to read the same number back. A NaN other than the usual two shows its bits.
static void print_real(Buffer *out, const IlInstruction *instruction) {
  bool is_single = instruction->opcode == OP_LDC_R4;
  uint64_t bits = (uint64_t)instruction->operand, payload = bits & (is_single ? 0x7FFFFF : 0xFFFFFFFFFFFFF);
  double real = il_real_operand(instruction);
  if (isnan(real) && payload != (is_single ? 0x400000 : 0x8000000000000))
    buffer_format(out, "nan(0x%" PRIX64 ")", bits);
  else
    buffer_format(out, "%.*g", is_single ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG, real);
}

void il_print_operand(Buffer *out, const IlFlowgraph *graph, const IlInstruction *instruction) {
  Token token = (Token)instruction->operand;
  switch (opcode_infos[instruction->written].operand) {
  case OPERAND_NONE: return;
  case OPERAND_TARGET8:
  case OPERAND_TARGET32: buffer_format(out, "IL_%04" PRIx64, instruction->operand); return;
  case OPERAND_R4:
  case OPERAND_R8: print_real(out, instruction); return;
  case OPERAND_SWITCH: print_targets(out, graph->body.code, instruction); return;
  case OPERAND_STRING: print_literal(out, module_user_string(graph->method.module, token)); return;
  default:
    if (opcode_has_token(instruction->written))
      names_token(out, graph->method, token);
    else
      buffer_format(out, "%" PRId64, instruction->operand);
  }
}

void il_print(Buffer *out, const IlFlowgraph *graph, const IlInstruction *instruction) {
  buffer_format(out, "IL_%04x: %s", instruction->offset, opcode_text(instruction->written));
  if (opcode_infos[instruction->written].operand != OPERAND_NONE) buffer_u8(out, ' ');
  il_print_operand(out, graph, instruction);
}
