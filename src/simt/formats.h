/* The float formats that a GPU compares by itself. A format is named by the bits of its infinity. */
#ifndef CPRIM_SIMT_FORMATS_H
#define CPRIM_SIMT_FORMATS_H

#define F32_FORMAT 0x7f800000
#define F16_FORMAT 0x7c00
#define BF16_FORMAT 0x7f80

#define HAS_NATIVE_FLOATS(format)                                                                                      \
    ((format) == BF16_FORMAT ? ARCHITECTURE >= 90                                                                      \
                             : ((format) == F32_FORMAT || (format) == F16_FORMAT) && ARCHITECTURE >= 80)

#endif
