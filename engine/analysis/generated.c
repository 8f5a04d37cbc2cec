#include "analysis/generated.h"

#include "il/decode.h"
#include "metadata/resolve.h"

// Generated names have the form <Origin>k..., where the letter k tells the kind.
static char kind_of(const char *name) {
  const char *end = name[0] == '<' ? strrchr(name, '>') : NULL;
  return end ? end[1] : 0;
}

static const char *type_name(const Module *module, Token type) {
  return token_table(type) == TABLE_TYPEDEF ? module_text(module, TYPEDEF_NAME, type) : "";
}

bool generated_is_state_machine(const Module *module, Token type) { return kind_of(type_name(module, type)) == 'd'; }

bool generated_is_type(const Module *module, Token type) {
  const char *name = type_name(module, type);
  return name[0] == '<' && (strncmp(name, "<>c", 3) == 0 || kind_of(name) == 'd');
}

static bool is_nested_function(const Module *module, Token method) {
  char kind = kind_of(module_member_name(module, method));
  return token_table(method) == TABLE_METHOD && (kind == 'b' || kind == 'g');
}

bool generated_is_member(Item member) {
  return is_nested_function(member.module, member.token) ||
         generated_is_state_machine(member.module, module_owner(member.module, member.token));
}

// The TypeDef that a member token names, if it is one of this module. No other module is opened.
static Token own_parent(const Module *module, Token member) {
  Token type = member_parent(module, member);
  if (token_table(type) == TABLE_TYPESPEC) type = signature_head(module_blob(module, TYPESPEC_SIGNATURE, type));
  return token_table(type) == TABLE_TYPEDEF ? type : 0;
}

Token generated_hoisted_field(Module *module, Token field) {
  if (!generated_is_type(module, own_parent(module, field))) return 0;
  Item found = resolve_member(module, field);
  if (found.module != module || token_table(found.token) != TABLE_FIELD) return 0;
  bool is_current = kind_of(module_member_name(module, found.token)) == '2';
  return is_current || module_cell(module, FIELD_FLAGS, found.token) & MEMBER_STATIC ? 0 : found.token;
}

Token generated_user_type(Item item) {
  Token type = token_table(item.token) == TABLE_TYPEDEF ? item.token : module_owner(item.module, item.token);
  while (generated_is_type(item.module, type)) type = module_owner(item.module, type);
  return type;
}

typedef struct {
  GeneratedCode code;
  Module *module;
  const ModulePlan *plan;
  BodySource *source;
  Token user_type, user, last; // `last` ends the user's chain
} Reader;

static bool claim(Reader *reader, Token item, Token creator) {
  if (map_get(&reader->code.users, item) || generated_user_type((Item){reader->module, item}) != reader->user_type)
    return false;
  *map_at(&reader->code.users, item) = reader->user;
  *map_at(&reader->code.creators, item) = creator;
  if (token_table(item) != TABLE_METHOD) return true;
  *map_at(&reader->code.next, reader->last) = item;
  reader->last = item;
  return true;
}

static void follow_reference(Reader *reader, Token method, Token member) {
  Module *module = reader->module;
  Token type = own_parent(module, member);
  bool is_generated = generated_is_type(module, type);
  if (!is_generated && type != reader->user_type) return;
  if (is_generated && claim(reader, type, method) && generated_is_state_machine(module, type))
    FOR_EACH_ROW (part, module_members(module, TYPEDEF_METHODS, type)) claim(reader, part, method);
  Item target = resolve_member(module, member);
  if (target.module == module && is_nested_function(module, target.token)) claim(reader, target.token, method);
}

static void follow_body(Reader *reader, Token method, Arena *scratch) {
  IlBody body;
  Error error = {0};
  if (!il_has_body(reader->module, method) ||
      !(reader->source ? reader->source(reader->plan, method, scratch, &body, &error)
                       : il_body_read(reader->module, method, scratch, &body, &error))) {
    error_clear(&error);
    return;
  }
  IlInstruction instruction;
  for (uint32_t at = 0; at < body.code.size && (at = il_decode(body.code, at, &instruction)) != 0;) {
    OperandKind kind = opcode_infos[instruction.opcode].operand;
    if ((kind == OPERAND_METHOD || kind == OPERAND_FIELD) && module_has(reader->module, (Token)instruction.operand))
      follow_reference(reader, method, (Token)instruction.operand);
  }
}

static GeneratedCode read_all(Reader reader, Arena *scratch) {
  FOR_EACH_ROW (user, module_members(reader.module, TYPEDEF_METHODS, reader.user_type)) {
    if (is_nested_function(reader.module, user)) continue;
    reader.user = reader.last = user;
    for (Token method = user; method; method = (Token)map_get(&reader.code.next, method))
      follow_body(&reader, method, scratch);
  }
  return reader.code;
}

GeneratedCode generated_read(Item user_type, Arena *scratch) {
  return read_all((Reader){.module = user_type.module, .user_type = user_type.token}, scratch);
}

GeneratedCode generated_read_from(const ModulePlan *plan, BodySource *source, Token user_type, Arena *scratch) {
  return read_all((Reader){.module = plan->module, .plan = plan, .source = source, .user_type = user_type}, scratch);
}

void generated_free(GeneratedCode *code) {
  map_free(&code->creators);
  map_free(&code->users);
  map_free(&code->next);
}
