/* Usage: npy_fuzz_test FILES
 * Each damaged .npy file is refused by name, or gives an array that comes back unchanged from being written. */
#include "fail.h"
#include "npy.h"
#include "random.h"

#include <setjmp.h>
#include <stdarg.h>

enum { ROOM = 1 << 14, MOST_CHANGES = 4, MOST_REPEATS = 70, LONGEST_CUT = 12 };

struct file {
    size_t size;
    char bytes[ROOM];
};

static jmp_buf refusal;

void fail(int, const char *format, ...) {
    char message[ROOM];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    EXPECT(strncmp(message, "x.npy: ", 7) == 0);
    longjmp(refusal, 1);
}

/* A refusal ends the real command, so the reader does not free the one block that it holds. */
static void *held;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
void *__real_realloc(void *block, size_t bytes);
void __real_free(void *block);
void *__wrap_realloc(void *block, size_t bytes) { return held = __real_realloc(block, bytes); }
void __wrap_free(void *block) {
    if (block == held) held = nullptr;
    __real_free(block);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static bool read_file(struct file *file, bool bfloat16, struct array *array) {
    FILE *const stream = fmemopen(file->bytes, file->size, "r");
    held = nullptr;
    if (setjmp(refusal)) {
        free(held);
        fclose(stream);
        return false;
    }
    *array = npy_read(stream, "x.npy", bfloat16);
    fclose(stream);
    return true;
}

static void write_file(struct file *file, const struct array *array) {
    FILE *const stream = fmemopen(file->bytes, ROOM, "w");
    npy_write(stream, array);
    file->size = (size_t)ftell(stream);
    EXPECT(fclose(stream) == 0);
}

/* Within the header it corrects the length, or few changes would get as far as the parser. */
static void splice(struct file *file, size_t at, size_t cut, const char *text) {
    enum { LENGTH_AT = 8, HEADER_AT = 10 };
    const size_t added = strlen(text);
    uint16_t length = 0;
    memcpy(&length, file->bytes + LENGTH_AT, sizeof length);
    if (at + cut > file->size || file->size + added > ROOM / 2) return;
    memmove(file->bytes + at + added, file->bytes + at + cut, file->size - at - cut);
    memcpy(file->bytes + at, text, added); /* NOLINT(bugprone-not-null-terminated-result) */
    file->size += added - cut;
    if (at >= HEADER_AT && at < HEADER_AT + (size_t)length) length += added - cut;
    memcpy(file->bytes + LENGTH_AT, &length, sizeof length);
}

static void damage(struct file *file, struct random *random) {
    /* clang-format off */
    static const char *const words[] = {
        "", "0", "1", "1, ", "-", "L", ",", " ", "\n", "(", ")", "[", "{", "}", "'", "\"", ":", ">", "|", "%n", "\x93",
        "True", "'V2'", "'>f8'", "'shape': (), ", "4294967296", "1152921504606846976", "99999999999999999999"};
    /* clang-format on */
    const size_t at = (size_t)random_between(random, 0, (int64_t)(file->size % ROOM));
    const char *const word = words[random_below(random, COUNT_OF(words))];
    switch (random_below(random, 5)) {
    case 0: file->bytes[at] = (char)random_bits(random); break;
    case 1: file->bytes[at] ^= (char)(1 << random_below(random, 8)); break;
    case 2: splice(file, at, (size_t)random_below(random, LONGEST_CUT), word); break;
    case 3: file->size = one_in(random, 4) ? at : file->size; break;
    default:
        for (int left = one_in(random, 4) ? random_below(random, MOST_REPEATS) : 1; left > 0; left--)
            splice(file, at, 0, word);
    }
}

static void expect_round_trip(const struct array *array) {
    static struct file file;
    struct array again;
    write_file(&file, array);
    EXPECT(read_file(&file, array->type == CPRIM_BF16, &again));
    EXPECT(again.type == array->type && again.rank == array->rank && again.fortran_order == array->fortran_order);
    EXPECT(memcmp(again.shape, array->shape, sizeof again.shape) == 0);
    EXPECT(memcmp(again.data, array->data, array_bytes(array)) == 0);
    free(again.data);
}

int main(int count, char **words) {
    EXPECT(count == 2);
    static struct file file;
    struct random random = {1};
    void *const items = noise(ROOM, &random);
    const long files = strtol(words[1], nullptr, 10);
    long accepted = 0;
    for (long made = 0; made < files; made++) {
        struct array array = {(cprim_type)random_between(&random, CPRIM_F16, CPRIM_U64), random_below(&random, 4),
                              .fortran_order = one_in(&random, 2), .data = items};
        for (int axis = 0; axis < array.rank; axis++) array.shape[axis] = random_below(&random, 4);
        write_file(&file, &array);
        for (int left = random_below(&random, MOST_CHANGES); left >= 0; left--) damage(&file, &random);
        if (!read_file(&file, array.type == CPRIM_BF16, &array)) continue;
        accepted++;
        expect_round_trip(&array);
        free(array.data);
    }
    printf("%ld of %ld damaged files were still arrays\n", accepted, files);
    EXPECT(accepted > 0 && accepted < files);
    free(items);
    return EXIT_SUCCESS;
}
