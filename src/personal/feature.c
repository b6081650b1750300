#include "server/feature.h"

#include "base/config.h"
#include "base/text.h"
#include "personal/answers.h"
#include "personal/personal.h"

static bool read_files(const struct paths *paths, struct personal_files *files, struct error *error)
{
    const struct yaml_node *settings;
    return config_read(paths, "personal", &settings, error) &&
           personal_files_read(files, paths, settings, error);
}

static bool store_answer(const struct paths *paths, const struct personal_listing *list,
                         const char *path, bool approved, struct error *error)
{
    AUTO_FREE char *real = realpath(path, NULL);
    if (!real)
        return error_errno(error, "cannot find %s", path);
    bool found = false;
    EACH (file, list->files, list->count) {
        AUTO_FREE char *listed = realpath(file->source, NULL);
        if (text_equal(listed, real) && !answers_store(paths, file->source, approved, error))
            return false;
        found |= text_equal(listed, real);
    }
    return found || error_set(error, "Name it under `personal: {files: [...]}` in config.yaml.",
                              "%s is not one of the personal files", path);
}

static void list_files(struct request *request)
{
    PARSED(personal_request, args, request->args);
    const struct paths *paths = request->core->paths;
    AUTO_STRUCT(personal_files) before = {0};
    AUTO_STRUCT(personal_files) after = {0};
    bool ok =
        !(args.approve.count + args.decline.count) || read_files(paths, &before, &request->error);
    EACH (path, args.approve.items, args.approve.count)
        ok = ok && store_answer(paths, &before.list, *path, true, &request->error);
    EACH (path, args.decline.items, args.decline.count)
        ok = ok && store_answer(paths, &before.list, *path, false, &request->error);
    if (ok && read_files(paths, &after, &request->error))
        request_reply(request, personal_listing_write_all(&after.list));
}

static bool check_settings(const struct paths *paths, struct error *error)
{
    AUTO_STRUCT(personal) personal = {0};
    return personal_read(&personal, paths, &(struct create_request){0}, &(struct recipe){0}, error);
}

const struct feature personal_feature = {REQUESTS({"personal.files", list_files}),
                                         CONFIG_KEYS({"personal", check_settings})};
