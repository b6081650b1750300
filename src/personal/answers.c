#include "personal/answers.h"

#include "base/digest.h"
#include "base/file.h"
#include "base/record.h"

enum { FORMAT = 1 };

static char *answer_path(const struct paths *paths, const char *source)
{
    AUTO_FREE char *real = realpath(source, NULL);
    AUTO_BUF struct buf input = {0};
    digest_add_text(&input, "personal file");
    digest_add_text(&input, source);
    digest_add_text(&input, real);
    return mem_printf("%s/approvals/%s.json", paths->data, digest_of(input.data, input.length).hex);
}

struct maybe_bool answers_find(const struct paths *paths, const char *source)
{
    AUTO_FREE char *path = answer_path(paths, source);
    json_auto_t *answer = record_load(path, FORMAT, NULL);
    return (struct maybe_bool){answer, record_bool(answer, "approved")};
}

bool answers_store(const struct paths *paths, const char *source, bool approved,
                   struct error *error)
{
    AUTO_FREE char *folder = mem_printf("%s/approvals", paths->data);
    AUTO_FREE char *path = answer_path(paths, source);
    json_auto_t *answer =
        json_pack("{so sb}", "file", record_pack_bytes(source), "approved", approved);
    return file_make_dirs(folder, 0700, error) && record_save(path, FORMAT, answer, error);
}
