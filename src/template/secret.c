#include "template/secret.h"

#include "base/mem.h"

#include <fnmatch.h>
#include <regex.h>

static const char *const secret_files[] = {
    "*/.credentials.json",
    "*/auth.json",
    "*/oauth_creds.json",
    "*/.git-credentials",
    "*/.netrc",
    "*/credentials",
    "*/credentials.toml",
    "*/gh/hosts.yml",
    "*/.pgpass",
    "*/.gnupg/*",
    "*/.claude.json",
    "*/.docker/config.json",
    "*/.kube/config",
    "*/.env",
    "*.p12",
    "*.kdbx",
};

static const char secret_text[] =
    "PRIVATE KEY( BLOCK)?-----"
    "|(^|[^a-z0-9])(sk-|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|npm_|AIza)[a-z0-9_-]{20}"
    "|://[^/@:[:space:]]+:[^/@$[:space:]]+@"
    "|(bearer|authorization: basic) [a-z0-9_./+-]{16}"
    /* A literal value, not a command or another variable. */
    "|(token|secret|password|passwd|(api|access|secret)[_-]?key|_auth)[\"']?[ \t]*[=:>][ \t]*[\"']?"
    "[a-z0-9][^[:space:]\"'$(]{7}";

bool secret_suspected(const char *path, const char *bytes, size_t length)
{
    for (size_t i = 0; i < COUNT(secret_files); i++)
        if (fnmatch(secret_files[i], path, 0) == 0)
            return true;
    regex_t pattern;
    if (regcomp(&pattern, secret_text, REG_EXTENDED | REG_ICASE | REG_NOSUB | REG_NEWLINE) != 0)
        return true;
    bool found = false;
    for (size_t at = 0; !found && at < length; at += strlen(bytes + at) + 1)
        found = regexec(&pattern, bytes + at, 0, NULL, 0) == 0;
    regfree(&pattern);
    return found;
}
