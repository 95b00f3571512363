/* The text around the user's function. Line markers make the compiler name the user's own lines. */
#include "core/types.h"
#include "cuda/user_code.h"

#include <ctype.h>
#include <string.h>

#define OWN_LINES "\n#line 1 \"cprim\"\n"

static bool is_word_part(char character) { return isalnum((u8)character) || character == '_'; }

static const char *skip_comment(const char *text) {
    if (text[0] == '/' && text[1] == '/') return strchrnul(text, '\n');
    const char *const end = text[0] == '/' && text[1] == '*' ? strstr(text + 2, "*/") : NULL;
    return end ? end + 2 : text;
}

/* Finds the next `word` outside comments, and returns what follows it, or null. */
static const char *after_word(const char *text, const char *word) {
    while (*text) {
        const char *end = text;
        while (is_word_part(*end)) end++;
        if ((size_t)(end - text) == strlen(word) && !strncmp(text, word, strlen(word))) return end;
        if (end == text) end = skip_comment(text);
        text = end == text ? text + 1 : end;
    }
    return NULL;
}

/* The user's macros must not reach the kernel. */
static void undefine_macros(const char *text, FILE *file) {
    for (const char *line = text; line; line = strchr(line + 1, '\n')) {
        char name[256];
        if (sscanf(line, " # define %255[A-Za-z0-9_]", name) == 1) fprintf(file, "#undef %s\n", name);
    }
}

static const char *name_of(const struct item_type *item) {
    static const char *const names[] = {[CPRIM_F16] = "float",     [CPRIM_BF16] = "float",
                                        [CPRIM_F32] = "float",     [CPRIM_F64] = "double",
                                        [CPRIM_I8] = "int8_t",     [CPRIM_I16] = "int16_t",
                                        [CPRIM_I32] = "int32_t",   [CPRIM_I64] = "int64_t",
                                        [CPRIM_U8] = "uint8_t",    [CPRIM_U16] = "uint16_t",
                                        [CPRIM_U32] = "uint32_t",  [CPRIM_U64] = "uint64_t",
                                        [CPRIM_I128] = "__int128", [CPRIM_U128] = "unsigned __int128"};
    return item->type == CPRIM_STRUCT ? item->name : names[item->type];
}

/* 0 for all types but halves. */
static unsigned half_format(const struct item_type *item) {
    const bool is_half = item->type == CPRIM_F16 || item->type == CPRIM_BF16;
    return is_half ? (unsigned)cprim_element_type(item->type)->infinity : 0;
}

static void write_type(const char *alias, const struct item_type *item, FILE *file) {
    fprintf(file, "\n#line 1 \"the type's name\"\ntypedef %s %s_t;\n", name_of(item), alias);
    if (item->type == CPRIM_STRUCT)
        fprintf(file, "STATIC_ASSERT(sizeof(%s_t) == %u, \"the items have %u bytes, and this type has not\");\n", alias,
                item->bytes, item->bytes);
}

static void write_body(const struct user_code *code, FILE *file) {
    fputs("FN result_t cprim_body(", file);
    for (int at = 0; at < code->operand_count; at++) fprintf(file, "%s%c_t %c", at ? ", " : "", 'a' + at, 'a' + at);
    fprintf(file, ") { %s\n#line 1 \"source\"\n%s\n;}\n", after_word(code->source, "return") ? "" : "return",
            code->source);
}

static void write_bridge(const struct user_code *code, FILE *file) {
    fputs("FN void user_function(void *result, const void *const *operands) {\n", file);
    for (int at = 0; at < code->operand_count; at++)
        fprintf(file, "%c_t %c; cprim_take(&%c, operands[%d], %u, %u);\n", 'a' + at, 'a' + at, 'a' + at, at,
                code->operands[at].bytes, half_format(&code->operands[at]));
    fputs("const result_t value = cprim_body(", file);
    for (int at = 0; at < code->operand_count; at++) fprintf(file, "%s%c", at ? ", " : "", 'a' + at);
    fprintf(file, ");\ncprim_give(result, &value, %u, %u);\n}\n", code->result.bytes, half_format(&code->result));
}

void cprim_user_code_write(const struct user_code *code, FILE *file) {
    const char *const declarations = code->declarations ? code->declarations : "";
    fprintf(file, "#include \"simt/user_prelude.h\"\nBEGIN_USER_CODE\n#line 1 \"declarations\"\n%s\n", declarations);
    write_type("result", &code->result, file);
    for (int at = 0; at < code->operand_count; at++)
        write_type((char[]){(char)('a' + at), '\0'}, &code->operands[at], file);
    fputs(OWN_LINES, file);
    write_body(code, file);
    undefine_macros(declarations, file);
    undefine_macros(code->source, file);
    fputs(OWN_LINES, file);
    write_bridge(code, file);
    fputs("END_USER_CODE\n#include \"simt/user.h\"\n", file);
}
