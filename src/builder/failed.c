#include "builder/failed.h"

#include "base/text.h"
#include "branch/power.h"
#include "branch/record.h"
#include "broker/egress.h"

#include <ctype.h>

enum { NAME_STEM_LIMIT = 40 };

char *failed_name(const char *template, const char *suffix)
{
    AUTO_BUF struct buf name = {0};
    for (const char *c = template; *c && name.length < NAME_STEM_LIMIT; c++)
        if (isalnum((unsigned char)*c) || (name.length && name.data[name.length - 1] != '-'))
            buf_add_char(&name, isalnum((unsigned char)*c) ? *c : '-');
    bool joined = !name.length || name.data[name.length - 1] == '-';
    return mem_printf("%s%s%s", buf_text(&name), joined ? "" : "-", suffix);
}

/* An earlier failure's branch may hold the user's work by now, so it keeps its name. */
void failed_announce(struct branch *machine, const char *suffix, const struct error *failure,
                     struct error *error)
{
    AUTO_FREE char *first = failed_name(machine->parent, suffix);
    AUTO_FREE char *name = mem_strdup(first);
    for (int number = 2; branch_by_name(machine->core, name, NULL); number++) {
        free(name);
        name = mem_printf("%s-%d", first, number);
    }
    mem_replace(&machine->name, name);
    const char *advice = failure->remedy;
    AUTO_FREE char *remedy = mem_printf("%s%sLook around in it with `coppice shell %s`.",
                                        text_or(advice, ""), advice ? " " : "", name);
    error_set(error, remedy, "%s", failure->message);
}

bool failed_start(struct job *job, struct branch *machine, const struct recipe *recipe)
{
    if (!egress_choose(machine, &(struct create_request){0}, recipe, job_error(job)) ||
        !branch_save_in(job, machine))
        return false;
    power_on(job, machine, false);
    return true;
}
