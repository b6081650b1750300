#include "ui/dashboard/posture.h"

#include "access/messages.h"
#include "base/text.h"
#include "branch/messages.h"
#include "link/protocol.h"

static struct strv list_exceptions(const struct branch_listing *branch)
{
    struct strv exceptions = strv_copy(strv_list(&branch->info.grants));
    EACH (port, branch->ports, branch->port_count)
        if (port->kind == PORT_GRANT && !strv_contains(&exceptions, "host-port"))
            strv_add(&exceptions, "host-port");
    return exceptions;
}

static void add_list(struct strv *parts, const char *noun, const struct strv *items, bool named)
{
    AUTO_FREE char *names = strv_join(items, ", ");
    if (!items->count)
        strv_printf(parts, "no %ss", noun);
    else if (named)
        strv_printf(parts, "%ss: %s", noun, names);
    else
        strv_printf(parts, "%zu %s%s", items->count, noun, text_plural(items->count));
}

char *posture_text(const struct branch_listing *branch, enum posture_form form)
{
    AUTO_STRV struct strv exceptions = list_exceptions(branch);
    AUTO_STRV struct strv mounts = {0};
    EACH (mount, branch->info.mounts, branch->info.mount_count) {
        bool at_home = text_starts(mount->path, GUEST_HOME "/");
        strv_printf(&mounts, "%s%s", at_home ? "~" : "",
                    mount->path + (at_home ? strlen(GUEST_HOME) : 0));
    }
    const struct strv *keys = &branch->net.credentials;
    bool vm = branch->info.runtime == RUNTIME_VM;
    AUTO_STRV struct strv parts = {0};
    if (form == POSTURE_TAGS) {
        const char *tags[] = {vm ? "vm" : NULL, keys->count ? "logins" : NULL,
                              mounts.count ? "mounts" : NULL};
        for (size_t i = 0; i < COUNT(tags); i++)
            strv_extend(&parts, LIST(tags[i]));
    } else {
        bool named = form == POSTURE_NAMES;
        static const char *const kinds[2][2] = {{"container", "vm"}, {"container", "own kernel"}};
        STRV_ADD(&parts, kinds[named][vm], network_mode_names[branch->info.network]);
        add_list(&parts, "login", keys, named);
        add_list(&parts, "mount", &mounts, named);
    }
    strv_extend(&parts, strv_list(&exceptions));
    return strv_join(&parts, form == POSTURE_TAGS ? " " : " · ");
}

char *posture_fit(const struct branch_listing *branch, enum posture_form least,
                  enum posture_form most, int cols)
{
    for (;; most--) {
        char *text = posture_text(branch, most);
        if (most == least || text_width(text) <= cols)
            return text;
        free(text);
    }
}

enum role posture_role(const struct branch_listing *branch)
{
    AUTO_STRV struct strv exceptions = list_exceptions(branch);
    if (exceptions.count || branch->info.network == NETWORK_OPEN)
        return ROLE_WARNING;
    return branch->info.runtime == RUNTIME_VM ? ROLE_GOOD : ROLE_MUTED;
}

/* Whatever is unusual comes first. */
void posture_say(const struct branch_listing *branch, struct phrase *phrase)
{
    AUTO_STRV struct strv exceptions = list_exceptions(branch);
    bool is_open = branch->info.network == NETWORK_OPEN;
    EACH (exception, exceptions.items, exceptions.count)
        phrase_add(phrase, ROLE_WARNING, "%s", *exception);
    phrase_add(phrase, is_open ? ROLE_WARNING : ROLE_TEXT, "%s",
               network_mode_names[branch->info.network]);
    if (branch->info.runtime == RUNTIME_VM)
        phrase_add(phrase, ROLE_GOOD, "vm");
    if (branch->net.credentials.count)
        phrase_add(phrase, ROLE_TEXT, "logins");
    if (branch->info.mount_count)
        phrase_add(phrase, ROLE_TEXT, "mounts");
}

void posture_draw_border(const struct branch_listing *branch, struct canvas border)
{
    int room = border.cols - 2;
    AUTO_FREE char *text = posture_fit(branch, POSTURE_TAGS, POSTURE_NAMES, room);
    if (*text && text_width(text) <= room)
        draw_printf(border, room - text_width(text), 0, posture_role(branch), " %s ", text);
}

int posture_draw_fault(const struct branch_listing *branch, struct canvas canvas)
{
    bool paused = branch->info.status == STATUS_PAUSED;
    const char *reason = paused ? branch->info.paused_because : branch->info.stop_reason;
    if (!reason)
        return 0;
    AUTO_FREE char *headline = mem_printf("%s: %s.", paused ? "Paused" : "Stopped", reason);
    int row = draw_paragraph(canvas, 0, ROLE_BAD, headline);
    AUTO_STRV struct strv lines = strv_pieces(text_or(branch->info.console, ""), "\n");
    if (lines.count) {
        AUTO_FREE char *hint = mem_printf("Its log: coppice console %s", branch->info.name);
        row += draw_paragraph(canvas, row, ROLE_TEXT, hint);
    }
    for (size_t i = 0; i < lines.count && row < canvas.rows - 2; i++) {
        const char *line = lines.items[i], *after_time = strstr(line, "] ");
        draw_text(canvas, 0, row++, ROLE_MUTED,
                  line[0] == '[' && after_time ? after_time + 2 : line);
    }
    return row + 1;
}
