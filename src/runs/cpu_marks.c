#include "runs/cpu_marks.h"

#include "core/loops.h"
#include "core/types.h"
#include "simt/formats.h"

#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

HOT bool halves_differ(u16 a, u16 b, u16 infinity) {
    const u16 a_size = a & 0x7fff, b_size = b & 0x7fff;
    return (a != b) & ((a_size | b_size) != 0) & ((a_size <= infinity) | (b_size <= infinity));
}

/* NOLINTBEGIN(misc-redundant-expression): tests for NaN */
HOT bool floats_differ(float a, float b) { return (a != b) & ((a == a) | (b == b)); }
HOT bool doubles_differ(double a, double b) { return (a != b) & ((a == a) | (b == b)); }
/* NOLINTEND(misc-redundant-expression) */

/* Whether the key at `at` differs from the one before it. */
HOT bool is_head(cprim_type type, const void *keys, i64 at) {
    switch (type) {
    case CPRIM_F16: return halves_differ(((const u16 *)keys)[at - 1], ((const u16 *)keys)[at], F16_FORMAT);
    case CPRIM_BF16: return halves_differ(((const u16 *)keys)[at - 1], ((const u16 *)keys)[at], BF16_FORMAT);
    case CPRIM_F32: return floats_differ(((const float *)keys)[at - 1], ((const float *)keys)[at]);
    case CPRIM_F64: return doubles_differ(((const double *)keys)[at - 1], ((const double *)keys)[at]);
    case CPRIM_I8:
    case CPRIM_U8: return ((const u8 *)keys)[at - 1] != ((const u8 *)keys)[at];
    case CPRIM_I16:
    case CPRIM_U16: return ((const u16 *)keys)[at - 1] != ((const u16 *)keys)[at];
    case CPRIM_I32:
    case CPRIM_U32: return ((const u32 *)keys)[at - 1] != ((const u32 *)keys)[at];
    case CPRIM_I64:
    case CPRIM_U64: return ((const u64 *)keys)[at - 1] != ((const u64 *)keys)[at];
    default: return ((const u128 *)keys)[at - 1] != ((const u128 *)keys)[at];
    }
}

HOT void flag_by(cprim_type type, const void *keys, i64 first, i64 count, u8 *restrict flags) {
    for (i64 at = 0; at < count; at++) flags[at] = is_head(type, keys, first + at);
}

/* Each case compiles to a loop of its own. */
VECTORISED static void flag_heads(struct item_type key, const void *keys, i64 first, i64 count, u8 *flags) {
    static const cprim_type unsigned_of[] = {
        [1] = CPRIM_U8, [2] = CPRIM_U16, [4] = CPRIM_U32, [8] = CPRIM_U64, [16] = CPRIM_U128};
    switch (cprim_element_type(key.type)->infinity ? key.type : unsigned_of[key.bytes]) {
    case CPRIM_F16: flag_by(CPRIM_F16, keys, first, count, flags); break;
    case CPRIM_BF16: flag_by(CPRIM_BF16, keys, first, count, flags); break;
    case CPRIM_F32: flag_by(CPRIM_F32, keys, first, count, flags); break;
    case CPRIM_F64: flag_by(CPRIM_F64, keys, first, count, flags); break;
    case CPRIM_U8: flag_by(CPRIM_U8, keys, first, count, flags); break;
    case CPRIM_U16: flag_by(CPRIM_U16, keys, first, count, flags); break;
    case CPRIM_U32: flag_by(CPRIM_U32, keys, first, count, flags); break;
    case CPRIM_U64: flag_by(CPRIM_U64, keys, first, count, flags); break;
    default: flag_by(CPRIM_U128, keys, first, count, flags);
    }
}

/* Keys with the same bits are equal, and that is far quicker to see. */
static void flag_blocks(struct item_type key, const char *keys, i64 first, i64 count, u8 *flags) {
    for (i64 done = 0; done < count; done += RUNS_BLOCK_ITEMS) {
        const size_t size = (size_t)min_i64(count - done, RUNS_BLOCK_ITEMS);
        const char *const block = keys + (first + done) * key.bytes;
        if (memcmp(block - key.bytes, block, size * key.bytes) == 0)
            memset(flags + done, 0, size);
        else
            flag_heads(key, keys, first + done, (i64)size, flags + done);
    }
}

#ifdef __SSE2__
static u64 pack_flags(const u8 *flags) {
    u64 word = 0;
    for (int at = 0; at < WORD_BITS; at += sizeof(__m128i))
        word |= (u64)_mm_movemask_epi8(_mm_slli_epi16(_mm_loadu_si128((const void *)(flags + at)), 7)) << at;
    return word;
}
#else
/* The product gathers the low bits of eight bytes in its top byte. */
static u64 pack_flags(const u8 *flags) {
    u64 word = 0;
    for (int at = 0; at < WORD_BITS; at += 8) {
        u64 eight = 0;
        memcpy(&eight, flags + at, sizeof eight);
        word |= eight * 0x0102040810204080 >> 56 << at;
    }
    return word;
}
#endif

void cprim_find_marks(const struct runs_problem *problem, i64 first, struct marks *marks) {
    const i64 items = problem->params.count, end = min_i64(first + FOLD_CHUNK_ITEMS, items + 1);
    const i64 words = divide_up(end - first, WORD_BITS);

    /* The flag of the position before the chunk comes first. The first item, and all around the items, are heads. */
    u8 flags[1 + FOLD_CHUNK_ITEMS];
    const i64 from = max_i64(first - 1, 1), to = max_i64(min_i64(end, items), from);
    flags[0] = flags[1] = 1;
    flag_blocks(problem->key, problem->params.keys, from, to - from, flags + 1 + (from - first));
    memset(flags + 1 + (to - first), 1, (size_t)(words * WORD_BITS - (to - first)));

    marks->first = first;
    marks->end = marks->first_mark = marks->last_mark = end;
    marks->count = 0;
    u64 after_head = flags[0];
    for (i64 at = 0; at < words; at++) {
        const u64 heads = pack_flags(flags + 1 + at * WORD_BITS);
        const i64 start = first + at * WORD_BITS;
        u64 word = problem->kind == NON_TRIVIAL_RUNS ? heads ^ (heads << 1 | after_head) : heads;
        after_head = heads >> (WORD_BITS - 1);
        if (end - start < WORD_BITS) word &= (1ULL << (end - start)) - 1;
        marks->words[at] = word;
        if (!word) continue;
        if (!marks->count) marks->first_mark = start + __builtin_ctzll(word);
        marks->last_mark = start + WORD_BITS - 1 - __builtin_clzll(word);
        marks->count += __builtin_popcountll(word);
    }
}
