#include "ui/posture.h"

#include "base/record.h"
#include "base/text.h"
#include "link/protocol.h"

struct facts {
    bool vm;
    struct strv keys, mounts, exceptions;
};

static void free_facts(struct facts *facts)
{
    strv_free(&facts->keys);
    strv_free(&facts->mounts);
    strv_free(&facts->exceptions);
}

#define AUTO_FACTS __attribute__((cleanup(free_facts)))

static void read_facts(const json_t *branch, struct facts *facts)
{
    facts->vm = text_equal(record_text(branch, "runtime"), "virtual-machine");
    record_unpack_list(json_object_get(branch, "credentials"), &facts->keys);
    record_unpack_list(json_object_get(branch, "grants"), &facts->exceptions);
    size_t i;
    json_t *item;
    json_array_foreach (json_object_get(branch, "mounts"), i, item) {
        const char *path = record_text_or(item, "path", "?");
        bool at_home = text_starts(path, GUEST_HOME "/");
        strv_printf(&facts->mounts, "%s%s", at_home ? "~" : "",
                    at_home ? path + strlen(GUEST_HOME) : path);
    }
    json_array_foreach (json_object_get(branch, "ports"), i, item)
        if (text_equal(record_text(item, "kind"), "grant") &&
            !strv_contains(&facts->exceptions, "host-port"))
            strv_add(&facts->exceptions, "host-port");
}

static void add_list(struct strv *parts, const char *noun, const struct strv *items, bool named)
{
    AUTO_FREE char *names = strv_join(items, ", ");
    if (!items->count)
        strv_printf(parts, "no %ss", noun);
    else if (named)
        strv_printf(parts, "%ss: %s", noun, names);
    else
        strv_printf(parts, "%zu %s%s", items->count, noun, items->count == 1 ? "" : "s");
}

char *posture_text(const json_t *branch, enum posture_form form)
{
    AUTO_FACTS struct facts facts = {0};
    read_facts(branch, &facts);
    if (form == POSTURE_MARKS)
        return mem_printf("%s%s%s%s", facts.vm ? "vm" : "", facts.keys.count ? "$" : "",
                          facts.mounts.count ? "/" : "", facts.exceptions.count ? "!" : "");
    AUTO_STRV struct strv parts = {0};
    if (form == POSTURE_TAGS) {
        const char *tags[] = {facts.vm ? "vm" : NULL, facts.keys.count ? "keys" : NULL,
                              facts.mounts.count ? "mounts" : NULL};
        for (size_t i = 0; i < COUNT(tags); i++)
            strv_extend(&parts, LIST(tags[i]));
    } else {
        bool named = form == POSTURE_NAMES;
        static const char *const kinds[2][2] = {{"container", "vm"}, {"container", "own kernel"}};
        STRV_ADD(&parts, kinds[named][facts.vm], record_text_or(branch, "network", "?"));
        add_list(&parts, "key", &facts.keys, named);
        add_list(&parts, "mount", &facts.mounts, named);
    }
    strv_extend(&parts, strv_list(&facts.exceptions));
    return strv_join(&parts, form == POSTURE_TAGS ? " " : " · ");
}

char *posture_fit(const json_t *branch, enum posture_form least, enum posture_form most, int cols)
{
    for (;; most--) {
        char *text = posture_text(branch, most);
        if (most == least || text_width(text) <= cols)
            return text;
        free(text);
    }
}

int posture_width(const json_t *branches, enum posture_form form)
{
    int widest = 0;
    for (size_t i = 0; i < json_array_size(branches); i++) {
        AUTO_FREE char *text = posture_text(json_array_get(branches, i), form);
        widest = MAX(widest, text_width(text));
    }
    return widest;
}

enum role posture_role(const json_t *branch)
{
    AUTO_FACTS struct facts facts = {0};
    read_facts(branch, &facts);
    if (facts.exceptions.count || text_equal(record_text(branch, "network"), "open"))
        return ROLE_WARNING;
    return facts.vm ? ROLE_GOOD : ROLE_MUTED;
}
