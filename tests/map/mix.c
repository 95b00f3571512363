#include "mix.h"

#include "expect.h"

#define MIX_IN                                                                                                         \
    "static inline void mix_in(void *result, int size, const void *item, int bytes, int factor) {\n"                   \
    "    for (int at = 0; at < (size > bytes ? size : bytes); at++)\n"                                                 \
    "        ((uint8_t *)result)[at %% size] += factor * ((const uint8_t *)item)[(at + 1) %% bytes];\n"                \
    "}\n"

static int size_of(const struct mix *mix, int number) { return number < CPRIM_MAX_INPUTS ? mix->in[number] : mix->out; }

int mix_inputs(const struct mix *mix) {
    int count = 0;
    while (count < CPRIM_MAX_INPUTS && mix->in[count]) count++;
    return count;
}

size_t mix_alignment(int size) { return size < 0 ? 1 : (size_t)(size & -size) < 16 ? (size_t)(size & -size) : 16; }

cprim_type mix_type(const struct mix *mix, int number) {
    for (cprim_type type = CPRIM_U8; type <= CPRIM_U128; type++)
        if ((int)cprim_type_size(type) == size_of(mix, number)) return type;
    return CPRIM_STRUCT;
}

cprim_struct mix_struct(struct mix *mix, int number) {
    const int size = size_of(mix, number);
    if (mix_type(mix, number) != CPRIM_STRUCT) return (cprim_struct){};
    snprintf(mix->names[number], sizeof *mix->names, "struct item_%d", number);
    return (cprim_struct){mix->names[number], (size_t)abs(size), size < 0 ? 1 : 0};
}

static void map(void *result, const void *const *operands, void *data) {
    const struct mix *const mix = data;
    const int size = abs(mix->out);
    memset(result, 0, (size_t)size);
    for (int input = 0; input < mix_inputs(mix) && operands[input]; input++) {
        const int bytes = abs(mix->in[input]);
        for (int at = 0; at < size || at < bytes; at++)
            ((uint8_t *)result)[at % size] += (2 * input + 3) * ((const uint8_t *)operands[input])[(at + 1) % bytes];
    }
}

static void combine(void *result, const void *a, const void *b, void *data) {
    map(result, (const void *[CPRIM_MAX_INPUTS]){a, b}, data);
}

cprim_function mix_function(struct mix *mix) {
    char *declared = mix->declarations + sprintf(mix->declarations, MIX_IN);
    char *source = mix->source + sprintf(mix->source, "result_t result = {0};\n");
    for (int number = 0; number <= CPRIM_MAX_INPUTS; number++) {
        if (!size_of(mix, number)) continue;
        declared += sprintf(declared, "struct item_%d { uint8_t bytes[%d]; };\n", number, abs(size_of(mix, number)));
        if (number == CPRIM_MAX_INPUTS) break;
        source += sprintf(source, "mix_in(&result, sizeof result, &%c, sizeof %c, %d);\n", 'a' + number, 'a' + number,
                          2 * number + 3);
    }
    sprintf(source, "return result;");
    return (cprim_function){
        .source = mix->source, .declarations = mix->declarations, .combine = combine, .map = map, .data = mix};
}
