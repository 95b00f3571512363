/* Tables of types by case, on standard output. */
#ifndef CPRIM_TUNE_REPORT_H
#define CPRIM_TUNE_REPORT_H

#include "race.h"

enum figure { CHANGE_IN_TIME, MICROSECONDS };

void print_table(const struct workloads *workloads, const struct runner *runner, enum figure figure);

#endif
