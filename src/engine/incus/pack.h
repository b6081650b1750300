/* `coppice __incus pack`: makes an image for Incus of a root filesystem's archive. */
#pragma once

#include <stdbool.h>

struct pack {
    const char *source, *target;
    const char *image;  /* its id, which makes it unlike any other image */
    const char *helper; /* where the helper goes in it */
    bool compressed;
};

int pack_main(const struct pack *pack);
