#include "core/instructions.h"

enum instruction_set cprim_best_instruction_set() {
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2") || !__builtin_cpu_supports("fma"))
        return ISA_BASELINE;
    const bool has_avx512 =
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
    return has_avx512 ? ISA_AVX512 : ISA_AVX2;
#else
    return ISA_BASELINE;
#endif
}
