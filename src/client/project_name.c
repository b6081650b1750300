/* Which project a branch belongs to, and what to call that project. */
#include "client/listing.h"

#include "base/text.h"

#define NO_PROJECT "other"

const char *listing_project(const struct branch_listing *branch)
{
    return branch->info.repo_count ? branch->info.repos[0].checkout : NULL;
}

static bool names_another(const struct listings *all, const char *checkout, const char *slash)
{
    EACH (branch, all->branches, all->branch_count) {
        const char *other = listing_project(branch);
        if (other && text_ends(other, slash) && !text_equal(other, checkout))
            return true;
    }
    return text_equal(slash + 1, NO_PROJECT);
}

const char *listing_project_name(const struct listings *all, const char *checkout)
{
    if (!checkout)
        return NO_PROJECT;
    for (size_t at = strlen(checkout); at-- > 0;)
        if (checkout[at] == '/' && checkout[at + 1] && !names_another(all, checkout, checkout + at))
            return checkout + at + 1;
    return checkout;
}
