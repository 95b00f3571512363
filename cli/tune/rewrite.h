/* Puts a tuning into its header. Everything else there stays as it is. */
#ifndef CPRIM_TUNE_REWRITE_H
#define CPRIM_TUNE_REWRITE_H

#include "tables.h"

/* Fails unless the header in `folder` can be replaced, and has the tables that this program was built with. */
void check_header(const char *folder, const struct algorithm *algorithm);

/* `tables` may be another architecture's. What other architectures use is copied rather than changed. */
void rewrite_header(const char *folder, const struct tables *tables, const struct tuning *tuning,
                    const struct gpu *gpu);

#endif
