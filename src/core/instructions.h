/* The sets of vector instructions that the CPU back end is compiled for. */
#ifndef CPRIM_CORE_INSTRUCTIONS_H
#define CPRIM_CORE_INSTRUCTIONS_H

enum instruction_set { ISA_BASELINE, ISA_AVX2, ISA_AVX512 };

/* The best that this processor has. Every one below it works too. */
enum instruction_set cprim_best_instruction_set();

#endif
