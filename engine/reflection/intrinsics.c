#include "reflection/intrinsics.h"

#include "base/memory.h"
#include "metadata/resolve.h"

typedef struct {
  const char *name;
  const char *shape; // a shell pattern
  Intrinsic intrinsic;
} Overloads;

#define METHODS(...) ((const Overloads[]){__VA_ARGS__, {0}})

static const struct {
  TypeName type;
  const Overloads *methods;
} intrinsics[] = {
    {{"System", "Type"},
     METHODS({"GetTypeFromHandle", "H", INTRINSIC_FROM_HANDLE}, {"get_TypeHandle", "", INTRINSIC_TO_HANDLE},
             {"get_UnderlyingSystemType", "", INTRINSIC_IDENTITY}, {"get_BaseType", "", INTRINSIC_BASE_TYPE},
             {"get_AssemblyQualifiedName", "", INTRINSIC_QUALIFIED_NAME}, {"GetType", "S*", INTRINSIC_GET_TYPE},
             {"MakeGenericType", "?", INTRINSIC_MAKE_GENERIC_TYPE}, {"GetConstructor", "?*", INTRINSIC_GET_CONSTRUCTOR},
             {"GetMethod", "S*", INTRINSIC_GET_BY_NAME}, {"GetField", "S*", INTRINSIC_GET_BY_NAME},
             {"GetProperty", "S*", INTRINSIC_GET_BY_NAME}, {"GetEvent", "S*", INTRINSIC_GET_BY_NAME},
             {"GetNestedType", "S*", INTRINSIC_GET_BY_NAME}, {"GetConstructors", "F", INTRINSIC_GET_ALL},
             {"GetMethods", "F", INTRINSIC_GET_ALL}, {"GetFields", "F", INTRINSIC_GET_ALL},
             {"GetProperties", "F", INTRINSIC_GET_ALL}, {"GetEvents", "F", INTRINSIC_GET_ALL},
             {"GetNestedTypes", "F", INTRINSIC_GET_ALL}, {"GetMembers", "F", INTRINSIC_GET_ALL},
             {"GetMember", "S*", INTRINSIC_GET_ALL}, {"GetInterface", "S*", INTRINSIC_GET_INTERFACE},
             {"GetInterfaces", "", INTRINSIC_GET_INTERFACES}, {"get_Assembly", "", INTRINSIC_ASSEMBLY_OF_TYPE})},
    {{"System", "Object"}, METHODS({"GetType", "", INTRINSIC_OBJECT_GET_TYPE})},
    {{"System", "Array"}, METHODS({"Empty", "", INTRINSIC_EMPTY_ARRAY}, {"CreateInstance", "TI", INTRINSIC_HARMLESS})},
    {{"System", "Enum"}, METHODS({"GetValues", "T", INTRINSIC_HARMLESS})},
    {{"System", "Nullable"}, METHODS({"GetUnderlyingType", "T", INTRINSIC_NULLABLE_UNDERLYING})},
    {{"System", "Activator"},
     METHODS({"CreateInstance", "T*", INTRINSIC_CREATE_BY_TYPE}, {"CreateInstance", "SS*", INTRINSIC_CREATE_BY_NAME},
             {"CreateInstanceFrom", "SS*", INTRINSIC_CREATE_BY_NAME})},
    {{"System", "AppDomain"},
     METHODS({"CreateInstance", "SS*", INTRINSIC_CREATE_BY_NAME},
             {"CreateInstanceFrom", "SS*", INTRINSIC_CREATE_BY_NAME},
             {"CreateInstanceAndUnwrap", "SS*", INTRINSIC_CREATE_BY_NAME},
             {"CreateInstanceFromAndUnwrap", "SS*", INTRINSIC_CREATE_BY_NAME})},
    {{"System.Reflection", "Assembly"},
     METHODS({"CreateInstance", "S*", INTRINSIC_CREATE_IN_ASSEMBLY},
             {"GetType", "S*", INTRINSIC_GET_TYPE_IN_ASSEMBLY})},
    {{"System.Reflection", "IntrospectionExtensions"}, METHODS({"GetTypeInfo", "T", INTRINSIC_IDENTITY})},
    {{"System.Reflection", "TypeInfo"}, METHODS({"AsType", "", INTRINSIC_IDENTITY})},
    {{"System.Reflection", "TypeDelegator"}, METHODS({".ctor", "T", INTRINSIC_TYPE_DELEGATOR})},
    {{"System.Reflection", "MethodBase"},
     METHODS({"GetMethodFromHandle", "H*", INTRINSIC_FROM_HANDLE}, {"get_MethodHandle", "", INTRINSIC_TO_HANDLE})},
    {{"System.Reflection", "MethodInfo"}, METHODS({"MakeGenericMethod", "?", INTRINSIC_MAKE_GENERIC_METHOD})},
    {{"System.Reflection", "RuntimeReflectionExtensions"},
     METHODS({"GetRuntimeMethod", "TS*", INTRINSIC_GET_BY_NAME}, {"GetRuntimeField", "TS", INTRINSIC_GET_BY_NAME},
             {"GetRuntimeProperty", "TS", INTRINSIC_GET_BY_NAME}, {"GetRuntimeEvent", "TS", INTRINSIC_GET_BY_NAME})},
    {{"System.Linq.Expressions", "Expression"},
     METHODS({"New", "T", INTRINSIC_EXPRESSION_NEW}, {"Call", "TS??", INTRINSIC_EXPRESSION_CALL},
             {"Field", "?TS", INTRINSIC_EXPRESSION_MEMBER}, {"Property", "?TS", INTRINSIC_EXPRESSION_MEMBER},
             {"Property", "?M", INTRINSIC_EXPRESSION_ACCESSOR})},
    {{"System.Runtime.CompilerServices", "RuntimeHelpers"},
     METHODS({"RunClassConstructor", "H", INTRINSIC_RUN_CLASS_CONSTRUCTOR})},
    {{"System.Runtime.InteropServices", "Marshal"}, METHODS({"PtrToStructure", "?T", INTRINSIC_UNWARNED})},
    {{"System.Runtime.InteropServices", "TypeMapping"},
     METHODS({"GetOrCreateExternalTypeMapping", "", INTRINSIC_EXTERNAL_TYPE_MAP},
             {"GetOrCreateProxyTypeMapping", "", INTRINSIC_PROXY_TYPE_MAP})},
};

static char letter_of(const Module *module, Bytes type) {
  static const struct {
    const char *name;
    char letter;
  } letters[] = {{"Type", 'T'},
                 {"BindingFlags", 'F'},
                 {"MethodInfo", 'M'},
                 {"RuntimeTypeHandle", 'H'},
                 {"RuntimeMethodHandle", 'H'}};
  Element element = type.size ? type.data[0] : ELEMENT_END;
  if (element == ELEMENT_STRING) return 'S';
  if (element == ELEMENT_BOOLEAN) return 'B';
  if (element == ELEMENT_I4) return 'I';
  const char *name = module_type_name(module, signature_head(type)).name;
  for (size_t i = 0; i < COUNT_OF(letters); i++)
    if (strcmp(name, letters[i].name) == 0) return letters[i].letter;
  return '-';
}

Shape intrinsic_shape(Item method) {
  Shape shape = {0};
  Cursor cursor = cursor_over(signature_of(method.module, method.token));
  uint32_t count = signature_method_header(&cursor).parameter_count;
  signature_type(&cursor);
  for (uint32_t i = 0; i < count && i + 1 < sizeof shape.letters; i++)
    shape.letters[i] = letter_of(method.module, signature_type(&cursor));
  return shape;
}

// "?" is any one parameter, and a last "*" any more.
static bool has_shape(const char *letters, const char *shape) {
  for (; *letters && (*shape == *letters || *shape == '?'); letters++) shape++;
  return *shape == '*' || (!*shape && !*letters);
}

bool intrinsics_are_of_net_11(const Module *core) {
  Token assembly = token_make(TABLE_ASSEMBLY, 1);
  return core && module_has(core, assembly) && module_cell(core, ASSEMBLY_MAJOR, assembly) >= 11;
}

static bool is_followed(const Module *module, Intrinsic intrinsic) {
  return (intrinsic != INTRINSIC_ASSEMBLY_OF_TYPE && intrinsic != INTRINSIC_GET_TYPE_IN_ASSEMBLY) ||
         intrinsics_are_of_net_11(module);
}

void intrinsics_find(Module *module, void (*found)(void *context, Token method, Intrinsic intrinsic), void *context) {
  for (size_t i = 0; i < COUNT_OF(intrinsics); i++) {
    Token type = module_find_type(module, 0, intrinsics[i].type);
    if (token_table(type) != TABLE_TYPEDEF) continue;
    for (const Overloads *overloads = intrinsics[i].methods; overloads->name; overloads++) {
      MemberSearch search = module_find_member(module, type, TABLE_METHOD, overloads->name);
      for (Token method; (method = member_search_next(&search)) != 0;)
        if (is_followed(module, overloads->intrinsic) &&
            has_shape(intrinsic_shape((Item){module, method}).letters, overloads->shape))
          found(context, method, overloads->intrinsic);
    }
  }
}
