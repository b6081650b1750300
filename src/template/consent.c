#include "template/consent.h"

#include "base/file.h"
#include "base/record.h"
#include "base/text.h"

#include <time.h>

enum { FORMAT = 1 };

static char *consent_path(const struct paths *paths, const struct approval *approval)
{
    return mem_printf("%s/approvals/%s.json", paths->data, approval->digest.hex);
}

void consent_pending(const struct paths *paths, const struct recipe *recipe, struct strv *lines)
{
    AUTO_APPROVAL struct approval approval = {0};
    approval_list(&approval, recipe);
    AUTO_FREE char *path = consent_path(paths, &approval);
    json_auto_t *given = approval.requests.count ? record_load(path, FORMAT, NULL) : NULL;
    for (size_t i = 0; !given && i < approval.requests.count; i++) {
        const struct approval_request *request = &approval.requests.items[i];
        AUTO_FREE char *file = text_safe(request->file, TEXT_ONE_LINE);
        strv_printf(lines, "%s:%d: %s", file, request->line, request->text);
    }
}

bool consent_check(const struct paths *paths, const struct recipe *recipe, struct error *error)
{
    AUTO_STRV struct strv lines = {0};
    consent_pending(paths, recipe, &lines);
    if (!lines.count)
        return true;
    const char *name = recipe->definition->name;
    AUTO_FREE char *remedy = mem_printf("Review it with `coppice templates approve %s`.", name);
    AUTO_FREE char *more = mem_printf(" (and %zu more)", lines.count - 1);
    return error_set(error, remedy, "%s comes with this project and needs your approval: %s%s",
                     name, lines.items[0], lines.count > 1 ? more : "");
}

bool consent_give(const struct paths *paths, const struct catalog *catalog,
                  const struct recipe *recipe, struct error *error)
{
    AUTO_FREE char *folder = mem_printf("%s/approvals", paths->data);
    if (!paths_create(paths, error) || !file_make_dirs(folder, 0700, error))
        return false;
    for (size_t i = 0; i < recipe->chain.count; i++) {
        const char *name = recipe->chain.items[i]->name;
        AUTO_RECIPE struct recipe part = {0};
        AUTO_APPROVAL struct approval approval = {0};
        if (!recipe_find(&part, catalog, name, NULL, error))
            return false;
        approval_list(&approval, &part);
        AUTO_FREE char *path = consent_path(paths, &approval);
        json_auto_t *record =
            json_pack("{ss sI}", "template", name, "given", (json_int_t)time(NULL));
        if (approval.requests.count && !record_save(path, FORMAT, record, error))
            return false;
    }
    return true;
}
