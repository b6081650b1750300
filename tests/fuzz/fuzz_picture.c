/* Any bytes leave a picture safe to paint. */
#include "tests/fuzz/term_checks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char eight_by_four[] = "\1\2\10\4";
    struct picture picture = {0};
    if (size % 8)
        picture_apply(&picture, eight_by_four, strlen(eight_by_four));
    picture_apply(&picture, (const char *)data, size);
    check_picture(&picture);
    picture_free(&picture);
    return 0;
}
