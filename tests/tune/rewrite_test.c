/* Usage: tune_rewrite_test FOLDER FROM TO
 * In a copy of the tuning headers, gives architecture TO the tunings of FROM with each knob at its highest choice.
 * test_tune.py looks at the result. */
#include "expect.h"
#include "rewrite.h"

int main(int argc, char **argv) {
    EXPECT(argc == 4);
    const struct gpu gpu = {.architecture = (int)strtol(argv[3], nullptr, 10), .name = "NVIDIA \"New\" GPU"};
    for (const struct algorithm *const *algorithm = all_algorithms; *algorithm; algorithm++) {
        check_header(argv[1], *algorithm);
        struct tables *const tables = read_tables(*algorithm, entry_for(*algorithm, (int)strtol(argv[2], nullptr, 10)));
        struct tuning tuning;
        copy_tuning(tables, &tables->compiled, &tuning);
        for (const struct knob *knob = tables->knobs; knob < tables->knobs + tables->knob_count; knob++)
            *value_in(&tuning, knob) = knob->parameter->choices[knob->parameter->choice_count - 1];
        rewrite_header(argv[1], tables, &tuning, &gpu);
        free_tables(tables);
    }
    return 0;
}
