#include "link/helper.h"

#include "base/asset.h"
#include "base/file.h"
#include "base/text.h"

#include <inttypes.h>
#include <unistd.h>

char *helper_write(const char *folder, struct error *error)
{
    const struct asset *helper = asset_find("coppice-helper");
    size_t size = helper->end - helper->data;
    AUTO_FREE char *name = mem_printf("helper-%016" PRIx64, text_hash(helper->data, size));
    AUTO_FREE char *path = mem_printf("%s/%s", folder, name);
    AUTO_STRV struct strv names = file_names(folder);
    EACH (file, names.items, names.count) {
        AUTO_FREE char *old = mem_printf("%s/%s", folder, *file);
        if (text_starts(*file, "helper-") && !text_equal(*file, name))
            unlink(old);
    }
    return file_put(path, helper->data, size, 0755, error) ? mem_strdup(name) : NULL;
}
