#include "cuda/machine_code.h"

#include <elf.h>
#include <string.h>

enum { REDUX = 0x3c4, CREDUX = 0x2cc, CS2R = 0x805, ALWAYS = 7, ZEROING_CYCLES = 7, STALL_SHIFT = 41, STALL_MASK = 15 };

struct code cprim_code_in(const struct image *image, const char *entry) {
    static const char prefix[] = ".text.";
    const Elf64_Ehdr *const file = (const Elf64_Ehdr *)image->bytes;
    if (image->size < sizeof *file || file->e_machine != EM_CUDA) return (struct code){};
    const Elf64_Shdr *const sections = (const Elf64_Shdr *)(image->bytes + file->e_shoff);
    for (const Elf64_Shdr *section = sections; section < sections + file->e_shnum; section++) {
        const char *const name = image->bytes + sections[file->e_shstrndx].sh_offset + section->sh_name;
        if (strncmp(name, prefix, strlen(prefix)) == 0 && strcmp(name + strlen(prefix), entry) == 0)
            return (struct code){(struct instruction *)(image->bytes + section->sh_offset),
                                 section->sh_size / sizeof(struct instruction)};
    }
    return (struct code){};
}

static u32 opcode(struct instruction instruction) { return instruction.low & 0xfff; }
static bool is_predicated(struct instruction instruction) { return (instruction.low >> 12 & 15) != ALWAYS; }
static u8 destination(struct instruction instruction) { return (u8)(instruction.low >> 16); }

/* The cycles until the next instruction may issue. */
static u32 stall(struct instruction instruction) { return instruction.high >> STALL_SHIFT & STALL_MASK; }

bool cprim_has_predicated_reduction(struct code code) {
    for (size_t at = 0; at < code.count; at++) {
        const struct instruction instruction = code.instructions[at];
        if ((opcode(instruction) == REDUX || opcode(instruction) == CREDUX) && is_predicated(instruction)) return true;
    }
    return false;
}

/* Any field that can name a source counts: a needless wait costs only a few cycles. */
static bool may_read(struct instruction instruction, u32 pair) {
    return (u8)(instruction.low >> 24) / 2 == pair || (u8)(instruction.low >> 32) / 2 == pair ||
           (u8)instruction.high / 2 == pair;
}

/* How many cycles too soon the pair that an instruction zeroes may be read. */
static u32 missing_cycles(struct code code, size_t zeroing) {
    const u32 pair = destination(code.instructions[zeroing]) / 2;
    bool overwritten = false;
    u32 cycles = stall(code.instructions[zeroing]);
    for (size_t at = zeroing + 1; at < code.count && cycles < ZEROING_CYCLES; at++) {
        const struct instruction later = code.instructions[at];
        if (overwritten && may_read(later, pair)) return ZEROING_CYCLES - cycles;
        overwritten |= is_predicated(later) && destination(later) / 2 == pair;
        cycles += stall(later);
    }
    return 0;
}

void cprim_await_zeroing(struct code code) {
    for (size_t at = 0; at < code.count; at++)
        if (opcode(code.instructions[at]) == CS2R)
            code.instructions[at].high += (u64)missing_cycles(code, at) << STALL_SHIFT;
}
