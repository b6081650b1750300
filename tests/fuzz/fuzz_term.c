/* Any output, between any resizes and viewport commands, leaves a terminal sound. */
#include "tests/fuzz/term_checks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check_script(data, size);
    return 0;
}
