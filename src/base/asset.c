#include "base/asset.h"

#include <stdlib.h>
#include <string.h>

const struct asset *asset_find(const char *name)
{
    for (const struct asset *asset = asset_table; asset->name; asset++)
        if (strcmp(asset->name, name) == 0)
            return asset;
    return NULL;
}

const char *asset_text(const char *name)
{
    const struct asset *asset = asset_find(name);
    if (!asset)
        abort();
    return asset->data;
}
