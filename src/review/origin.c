#include "review/origin.h"

const struct setting origin_setting = {"origin", work_origin_codec, SETTING_INHERITED};

struct work_origin *origin_of(const struct branch *branch)
{
    return setting_get(branch, &origin_setting);
}

void origin_note(struct branch *branch, const struct create_request *args, const char *git_branch)
{
    struct work_origin *origin = origin_of(branch);
    work_origin_free(origin);
    *origin = work_origin_copy(
        &(struct work_origin){*git_branch ? git_branch : NULL, args->typed_name, args->pr});
}
