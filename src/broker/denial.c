#include "broker/denial.h"

#include "base/text.h"
#include "broker/common/denial_report.h"
#include "broker/login_notice.h"
#include "server/emit.h"

/* A guest that is denied in a loop must not push everything else out of the log. */
enum { BURST = 200, EACH_SECOND = 5 };

struct denials {
    int debt;
    struct denial withheld; /* the last of those over the rate */
};
CODEC(denials, STRUCT(withheld, denial));

static const struct setting denials_setting = {.codec = denials_codec};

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
