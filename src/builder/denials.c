#include "builder/denials.h"

#include "base/record.h"
#include "base/text.h"
#include "broker/common/rule.h"
#include "broker/egress.h"
#include "broker/gate.h"
#include "server/question.h"

#include <arpa/inet.h>

/* A question must fit on a small screen. Hosts that do not fit come up in the next one. */
enum { MOST_OFFERED_BYTES = 400, MOST_LABEL_BYTES = 100 };

static json_t *count_held(struct branch *machine)
{
    json_auto_t *held = gate_held(machine);
    json_t *counts = json_object();
    EACH_ITEM (item, held) {
        PARSED(held_rule, one, item);
        json_object_set_new(counts, one.rule, json_integer(one.count));
    }
    return counts;
}

void denials_begin_step(struct denials *denials, struct branch *machine)
{
    json_decref(denials->counts);
    denials->counts = count_held(machine);
}

void denials_end_step(struct denials *denials, struct branch *machine, size_t step)
{
    json_auto_t *counts = count_held(machine);
    strv_free(&denials->latest);
    denials->step = step;
    denials->first = denials->all.count ? denials->first : step;
    EACH_MEMBER (rule, count, counts) {
        if (json_equal(count, json_object_get(denials->counts, rule)))
            continue;
        strv_add(&denials->latest, rule);
        if (!strv_contains(&denials->all, rule))
            strv_add(&denials->all, rule);
    }
}

static const struct strv *blamed(const struct denials *denials)
{
    return denials->latest.count ? &denials->latest : &denials->all;
}

/* An address that is allowed may be a private one, which takes more thought than a "y". */
static bool is_name(const char *text)
{
    AUTO_RULE struct rule rule = {0};
    return rule_parse(text, &rule, NULL) && rule.host[0] != '*' &&
           !inet_aton(rule.host, &(struct in_addr){0});
}

void denials_offer(struct denials *denials, struct job *job, struct branch *machine,
                   const char *label)
{
    strv_free(&denials->offered);
    denials->allowed = false;
    size_t bytes = 0;
    EACH (rule, blamed(denials)->items, blamed(denials)->count)
        if (is_name(*rule) && (bytes += strlen(*rule) + strlen(", ")) <= MOST_OFFERED_BYTES)
            strv_add(&denials->offered, *rule);
    if (!denials->offered.count)
        return;
    bool several = denials->offered.count > 1;
    AUTO_FREE char *hosts = strv_join(&denials->offered, ", ");
    AUTO_FREE char *text = mem_printf(
        "Building %s failed at \"%.*s\", after it was denied %s. If you allow %s, later builds and "
        "branches of this template can reach %s too.",
        machine->parent, (int)text_clip(label, MOST_LABEL_BYTES), label, hosts,
        several ? "them" : "that", several ? "them" : "it");
    AUTO_FREE char *safe = text_safe(text, TEXT_ONE_LINE);
    question_ask(job, machine->core,
                 (struct job_question){.title = "Not on the allowlist",
                                       safe,
                                       several ? "allow them and go on" : "allow it and go on"},
                 &denials->allowed);
}

bool denials_grant(struct denials *denials, struct job *job, struct branch *machine, size_t *step)
{
    if (!egress_allow_for_template(machine, &denials->offered, job_error(job)))
        return false;
    gate_refresh(machine->core, NULL);
    AUTO_FREE char *hosts = strv_join(&denials->offered, ", ");
    job_note(job,
             "%s may now reach %s; `coppice net forget BRANCH HOST --template` takes that back",
             machine->parent, hosts);
    *step = denials->latest.count ? denials->step : denials->first;
    EACH (rule, denials->offered.items, denials->offered.count)
        strv_remove(&denials->all, *rule);
    if (*step == denials->first)
        strv_free(&denials->all);
    return true;
}

void denials_explain(const struct denials *denials, bool repeated, struct error *failure)
{
    AUTO_FREE char *hosts = strv_join(blamed(denials), ", ");
    if (!*hosts && !repeated)
        return;
    AUTO_BUF struct buf remedy = {0};
    if (*hosts)
        buf_printf(
            &remedy,
            "Add `network: {allow: [%s]}` to the template, or for a built-in one `broker: "
            "{allow: [...]}` to config.yaml. Or say yes when a build at a terminal offers it.",
            hosts);
    else
        buf_add_text(&remedy, "This step ran twice. If that is the cause, another build works.");
    if (failure->remedy)
        buf_printf(&remedy, " %s", failure->remedy);
    AUTO_FREE char *message = mem_strdup(failure->message);
    error_clear(failure);
    error_set(failure, remedy.data, "%s%s%s", message, *hosts ? "; it was denied " : "", hosts);
}

void denials_free(struct denials *denials)
{
    json_decref(denials->counts);
    strv_free(&denials->latest);
    strv_free(&denials->all);
    strv_free(&denials->offered);
}
