#include "client/verdict.h"

#include "base/record.h"
#include "base/text.h"

char *verdict_warning(const json_t *branches, const char *name)
{
    size_t i;
    const json_t *branch, *task = NULL;
    json_array_foreach (branches, i, branch)
        if (text_equal(record_text(branch, "name"), name))
            task = json_object_get(branch, "task");
    const char *test = record_text(task, "test");
    if (!test || text_equal(test, "passed"))
        return NULL;
    AUTO_STRV struct strv passed = {0};
    json_array_foreach (branches, i, branch) {
        const json_t *other = json_object_get(branch, "task");
        if (text_equal(record_text(other, "name"), record_text(task, "name")) &&
            text_equal(record_text(other, "test"), "passed"))
            strv_add(&passed, record_text(branch, "name"));
    }
    struct buf text = {0};
    buf_printf(&text, "The test %s in %s.",
               text_equal(test, "failed")    ? "failed"
               : text_equal(test, "running") ? "is still running"
               : text_equal(test, "error")   ? "was cut off"
                                             : "has not run",
               name);
    AUTO_FREE char *names = strv_name_some(&passed);
    if (passed.count)
        buf_printf(&text, " It passed in %s.", names);
    return buf_take(&text);
}
