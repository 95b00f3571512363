// The usual way to do a batched sparse LU on a GPU: one thread per system walks index tables in global memory, and
// systems are interleaved so that its loads coalesce. It comes with three ways to declare the pointers.
#include <cstdint>

constexpr int THREADS = 128;

struct plain {
    template <class T> using in = T *;
    template <class T> using out = T *;
};

struct constant {
    template <class T> using in = const T *;
    template <class T> using out = T *;
};

struct restricted {
    template <class T> using in = const T *__restrict__;
    template <class T> using out = T *__restrict__;
};

// Sum s is out[targets[s]] = (in[sources[s]] - its terms) / factors[divisors[s]], where -1 stands for no source and no
// divisor. A term is factors[lefts[t]] * out[rights[t]]. The same tables describe a factorisation, where `out` is the
// factors, and a solve, whose second half takes its sources from `out`.
template <class Pointers> struct call {
    typename Pointers::template in<int32_t> targets, sources, divisors, starts, lefts, rights;
    typename Pointers::template in<double> in, factors;
    typename Pointers::template out<double> out;
    int64_t sums, in_size, factor_size, out_size, systems, width;
};

template <class Pointers, bool SOLVES> __global__ void __launch_bounds__(THREADS) walk(const call<Pointers> c) {
    const int64_t system = static_cast<int64_t>(blockIdx.x) * THREADS + threadIdx.x;
    if (system >= c.systems) return;
    const int64_t group = system - system % c.width, lane = system % c.width;
    const auto in = c.in + group * c.in_size + lane;
    const auto out = c.out + group * c.out_size + lane;
    const auto factors = SOLVES ? c.factors + group * c.factor_size + lane : out;
    for (int sum = 0; sum < c.sums; sum++) {
        const int source = c.sources[sum], divisor = c.divisors[sum];
        double value = SOLVES && divisor >= 0 ? out[source * c.width] : source >= 0 ? in[source * c.width] : 0;
        for (int term = c.starts[sum]; term < c.starts[sum + 1]; term++)
            value -= factors[c.lefts[term] * c.width] * out[c.rights[term] * c.width];
        out[c.targets[sum] * c.width] = divisor >= 0 ? value / factors[divisor * c.width] : value;
    }
}

template <class Pointers> static int launch(const void *given, cudaStream_t stream) {
    const call<Pointers> &c = *static_cast<const call<Pointers> *>(given);
    const auto kernel = c.factors ? walk<Pointers, true> : walk<Pointers, false>;
    kernel<<<(c.systems + THREADS - 1) / THREADS, THREADS, 0, stream>>>(c);
    return cudaGetLastError();
}

// `pointers` is 0 for plain, 1 for const and 2 for const restrict. Without `factors`, the call is a factorisation.
extern "C" __attribute__((visibility("default"))) int lu_per_thread(const void *call, int pointers,
                                                                    cudaStream_t stream) {
    return (pointers == 0 ? launch<plain> : pointers == 1 ? launch<constant> : launch<restricted>)(call, stream);
}
