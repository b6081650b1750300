#include "broker/denial.h"

#include "base/text.h"
#include "broker/login_notice.h"
#include "broker/protocol.h"
#include "server/emit.h"

/* A guest that is denied in a loop must not push everything else out of the log. */
enum { BURST = 200, EACH_SECOND = 5, LONGEST_TEXT = 300 };

struct denial {
    const char *branch, *verdict, *host;
    int port;
    const char *method, *path, *reason;
    int count; /* how many it stands for */
};
CODEC(denial, FIELD(branch), FIELD(verdict), FIELD(host), FIELD(port), FIELD(method), FIELD(path),
      FIELD(reason), FIELD(count));

struct denials {
    int debt;
    struct denial withheld; /* the last of those over the rate */
};
CODEC(denials, STRUCT(withheld, denial));

static const struct setting denials_setting = {.codec = denials_codec};

static char *shorten(const char *text, const char *stops)
{
    struct buf safe = {0};
    if (text)
        text_add_safe(&safe, text, MIN(strcspn(text, stops), LONGEST_TEXT), TEXT_ONE_LINE);
    return text ? buf_take(&safe) : NULL;
}

void denial_send(struct wire *server, const char *branch_id, const struct journal_entry *entry)
{
    if (!text_equal(entry->verdict, "denied") && !text_equal(entry->verdict, "refused"))
        return;
    AUTO_FREE char *host = shorten(entry->host, ""), *method = shorten(entry->method, "");
    AUTO_FREE char *path = shorten(entry->target, "?"), *reason = shorten(entry->note, "");
    broker_send(server, BROKER_DENIAL,
                PACK(denial, branch_id, entry->verdict, host, entry->port, method, path, reason),
                -1);
}

static void emit_withheld(struct branch *branch)
{
    struct denials *own = setting_get(branch, &denials_setting);
    if (!own->withheld.count)
        return;
    own->debt++;
    emit_event(branch, "denial", denial_write_all(&own->withheld));
    denial_free(&own->withheld);
    own->withheld = (struct denial){0};
}

void denial_emit(struct branch *branch, const json_t *message)
{
    struct denials *own = setting_get(branch, &denials_setting);
    int count = own->withheld.count + 1;
    login_notice_denial(branch, message);
    denial_free(&own->withheld);
    own->withheld = denial_read(message);
    own->withheld.count = count;
    if (own->debt < BURST)
        emit_withheld(branch);
}

static void tick(struct core *core)
{
    EACH (branch, core->branches, core->branch_count) {
        struct denials *own = setting_get(*branch, &denials_setting);
        own->debt = MAX(own->debt - EACH_SECOND, 0);
        emit_withheld(*branch);
    }
}

const struct feature denial_feature = {.tick = tick, .branch_removed = emit_withheld};
