/* The user's source: what compiles, what an error says, and when a kernel is found again. It runs no kernel. */
#include "calls.h"
#include "expect.h"

#include <cprim/map.h>

static cprim_context *context;

static cprim_status prepare(const char *source, const char *declarations, cprim_type type, cprim_struct item) {
    return cprim_transform_prepare(context, &(cprim_transform_args){.op = {source, .declarations = declarations},
                                                                    .count = 1,
                                                                    .input_count = 1,
                                                                    .inputs = {{.type = type, .item_struct = item}}});
}

static cprim_status prepare_floats(const char *source, const char *declarations) {
    return prepare(source, declarations, CPRIM_F32, (cprim_struct){});
}

static void test_kernels_go_by_text() {
    char source[] = "a + FIRST", declarations[] = "enum { FIRST = 1, FINAL };";
    EXPECT_OK(prepare_floats(source, declarations));
    EXPECT_OK(prepare_floats("a + FIRST", "enum { FIRST = 1, FINAL };"));
    EXPECT(kernels_loaded(context) == 1);
    source[2] = '-';
    EXPECT_OK(prepare_floats(source, declarations));
    *strchr(declarations, '1') = '2';
    EXPECT_OK(prepare_floats(source, declarations));
    EXPECT(kernels_loaded(context) == 3);
    EXPECT_OK(prepare_floats("a + FIRST", "enum { FIRST = 1, FINAL };"));
    EXPECT(kernels_loaded(context) == 3);
}

static void test_errors() {
    const char *const point = "struct point { float x, y; };";
    EXPECT_FAILURE(prepare_floats("float b = a;\nreturn b + oops;", nullptr), CPRIM_COMPILE_ERROR, "source(2)");
    EXPECT(strstr(cprim_last_error(), "oops") != nullptr);
    EXPECT_FAILURE(prepare_floats("a", "\n\nint broken = ;"), CPRIM_COMPILE_ERROR, "declarations(3)");
    EXPECT_FAILURE(prepare_floats("if (a > 0) return a;", nullptr), CPRIM_COMPILE_ERROR, "missing return");
    EXPECT_FAILURE(prepare_floats("a *= 2; a + 1", nullptr), CPRIM_COMPILE_ERROR, "missing return");
    EXPECT_FAILURE(prepare_floats("a + '", "\"\\"), CPRIM_COMPILE_ERROR, "declarations(1)");
    EXPECT_FAILURE(prepare("a", point, CPRIM_STRUCT, (cprim_struct){"struct point", 12, 4}), CPRIM_COMPILE_ERROR,
                   "12 bytes");
    EXPECT_FAILURE(prepare("a", point, CPRIM_STRUCT, (cprim_struct){nullptr, 8, 4}), CPRIM_INVALID_ARGUMENT, "no name");
    EXPECT_FAILURE(prepare_floats(" \n", nullptr), CPRIM_INVALID_ARGUMENT, "op.source is empty");
    EXPECT_FAILURE(prepare_floats(nullptr, nullptr), CPRIM_INVALID_ARGUMENT, "op.source is null");
}

static void test_what_compiles() {
    EXPECT_OK(prepare_floats("/* no return */ isnan(a) ? INFINITY : sqrtf(a) * returned; // return",
                             "static const int32_t returned = 2;"));
    /* These names are the kernel's too. */
    EXPECT_OK(prepare_floats("struct group g = {TILE}; return a + g.thread_index + stage;",
                             "#define TILE 3\n  #  define stage 1\nstruct group { int thread_index; };"));
    EXPECT_OK(prepare_floats("a + ALIGNED + ARCHITECTURE // \\", "enum { ALIGNED, ARCHITECTURE };"));
    EXPECT_OK(prepare_floats("a * UNROLL * FN", "#define UNROLL 4\n#/**/define FN 2\n"));
    EXPECT_OK(prepare_floats("a + sizeof \"\\\" return; x\" + ';';;", ""));
    EXPECT_OK(prepare_floats("a += sizeof \"//\"; return a;", nullptr));
}

int main() {
    context = open_gpu();
    test_kernels_go_by_text();
    test_errors();
    test_what_compiles();
    cprim_context_destroy(context);
    return 0;
}
