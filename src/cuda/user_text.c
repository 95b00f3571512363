/* The text around the user's function. Line markers make the compiler name the user's own lines. */
#include "core/types.h"
#include "cuda/user_code.h"

#include <ctype.h>
#include <string.h>

#define OWN_LINES "\n#line 1 \"cprim\"\n"

struct token {
    const char *begin, *end; /* the same at the end of the text */
};

static bool is_word_part(char character) { return isalnum((u8)character) || character == '_'; }

/* Returns `text` if it starts with neither a space nor a comment. */
static const char *skip_blank(const char *text) {
    if (text[0] == '/' && text[1] == '/') return strchrnul(text, '\n');
    const char *const end = text[0] == '/' && text[1] == '*' ? strstr(text + 2, "*/") : nullptr;
    return end ? end + 2 : text + (isspace((u8)*text) != 0);
}

/* A word, a literal in quotes, or one other character. */
static struct token next_token(const char *text) {
    while (skip_blank(text) != text) text = skip_blank(text);
    const char *end = text;
    while (is_word_part(*end)) end++;
    if (*text == '"' || *text == '\'')
        for (end++; *end && *end != *text; end++) end += *end == '\\' && end[1];
    return (struct token){text, is_word_part(*text) || !*end ? end : end + 1};
}

static bool is_token(struct token token, const char *word) {
    return (size_t)(token.end - token.begin) == strlen(word) && !strncmp(token.begin, word, strlen(word));
}

/* Statements without a `return` are a body too, which the compiler refuses. As an expression, all but the first would
 * be ignored. */
static bool is_body(const char *source) {
    bool ended = false;
    for (struct token token = next_token(source); *token.begin; token = next_token(token.end)) {
        if (is_token(token, "return") || (ended && !is_token(token, ";"))) return true;
        ended = is_token(token, ";");
    }
    return false;
}

/* The user's macros must not reach the kernel. */
static void undefine_macros(const char *text, FILE *file) {
    for (struct token token = next_token(text); *token.begin; token = next_token(token.end)) {
        const struct token directive = next_token(token.end), name = next_token(directive.end);
        if (is_token(token, "#") && is_token(directive, "define") && is_word_part(*name.begin))
            fprintf(file, "#undef %.*s\n", (int)(name.end - name.begin), name.begin);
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
        fprintf(file, "static_assert(sizeof(%s_t) == %u, \"the items have %u bytes, and this type has not\");\n", alias,
                item->bytes, item->bytes);
}

static void write_body(const struct user_code *code, FILE *file) {
    fputs("CPRIM_INLINE result_t cprim_body(", file);
    for (int at = 0; at < code->operand_count; at++) fprintf(file, "%s%c_t %c", at ? ", " : "", 'a' + at, 'a' + at);
    fprintf(file, ") { %s\n#line 1 \"source\"\n%s\n\n;}\n", is_body(code->source) ? "" : "return", code->source);
}

static void write_bridge(const struct user_code *code, FILE *file) {
    fputs("FN void user_function(void *result, const void *const *operands) {\n", file);
    for (int at = 0; at < code->operand_count; at++)
        fprintf(file, "FROM_USER(%c_t) %c; cprim_take(&%c, operands[%d], %u, %u);\n", 'a' + at, 'a' + at, 'a' + at, at,
                code->operands[at].bytes, half_format(&code->operands[at]));
    fputs("const FROM_USER(result_t) value = FROM_USER(cprim_body)(", file);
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
    fputs(OWN_LINES "END_USER_CODE\n#include \"simt/user.h\"\n", file);
    write_bridge(code, file);
}
