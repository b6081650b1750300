/* Operations on virtual machines. */
#include "server/operations.h"

#include "base/text.h"
#include "branch/branch.h"

static void op_console(struct request *request)
{
    const struct branch *branch = request_branch(request);
    if (!branch)
        return;
    struct engine *engine = branch->engine;
    if (!branch->vm || !engine->ops->console) {
        error_set(&request->error, "Use journalctl inside it.",
                  "%s has no console log: only a virtual machine on the host \"local\" has",
                  branch->name);
        return;
    }
    AUTO_BUF struct buf raw = {0};
    AUTO_BUF struct buf text = {0};
    engine->ops->console(engine, branch->id, &raw);
    text_add_safe(&text, buf_text(&raw), raw.length, TEXT_KEEP_NEWLINES | TEXT_KEEP_TABS);
    request_reply(request, json_pack("{ss}", "text", buf_text(&text)));
}

const struct operation vm_operations[] = {{"branch.console", op_console}, {0}};
