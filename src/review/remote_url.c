/* The URLs of branches' repositories, for the git remote helper too. */
#include "base/text.h"
#include "review/remote.h"

char *remote_url(const char *branch_name, const char *guest_path)
{
    bool at_home = text_starts(guest_path, GUEST_HOME "/");
    return mem_printf("coppice://%s%s%s", branch_name, at_home ? "/~" : "",
                      guest_path + (at_home ? strlen(GUEST_HOME) : 0));
}

bool remote_parse_url(const char *url, char **branch_name, char **guest_path, struct error *error)
{
    const char *scheme_end = strstr(url, "://");
    const char *name = scheme_end ? scheme_end + 3 : url;
    const char *path = strchr(name, '/');
    size_t length = path ? strlen(path) : 0;
    while (length && path[length - 1] == '/')
        length--;
    if (!length || path == name)
        return error_set(error, "Write it as coppice://BRANCH/~/REPOSITORY.",
                         "%s does not name a repository in a branch", url);
    bool at_home = text_starts(path, "/~/");
    *branch_name = mem_strndup(name, path - name);
    *guest_path = mem_printf("%s%.*s", at_home ? GUEST_HOME : "", (int)length - (at_home ? 2 : 0),
                             path + (at_home ? 2 : 0));
    return true;
}
