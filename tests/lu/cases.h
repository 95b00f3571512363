/* Batches of systems with known properties, and checks of what any back end makes of them. */
#ifndef CPRIM_TESTS_LU_CASES_H
#define CPRIM_TESTS_LU_CASES_H

#include "calls.h"
#include "patterns.h"

enum calls { SEPARATELY, FUSED, FUSED_WITHOUT_FACTORS, CALLS };
enum placing { IN_CALLERS_ORDER, ASSEMBLED, IN_PLACE, PLACINGS };
enum shift { UNSHIFTED, ONE_ALPHA, ALPHAS_AND_MASS, SHIFTS };

struct lu_case {
    cprim_type type;
    int systems, width, sides;
    enum calls calls;
    enum placing placing;
    enum shift shift; /* a pattern with gaps in its diagonal needs one */
    bool misaligned, x_in_place;
    enum way way;
};

/* Some systems have rows scaled over many orders of magnitude, and some a pivot that must fail. Checks `info`, the
 * backward error of each row, and that nothing else is written. Returns a digest of the solutions, which depends only
 * on the pattern, `seed`, and the case's type, systems, sides and shift. */
uint64_t check_case(cprim_context *context, const cprim_lu *lu, const struct pattern *pattern, struct lu_case given,
                    uint64_t seed);

#endif
