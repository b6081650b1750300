#include "mcp/delegate.h"

#include "base/text.h"

static const struct delegate delegates[] = {
    {"claude", "claude", "bypassPermissions",
     LIST("claude", "--print", "--output-format", "stream-json", "--verbose",
          "--dangerously-skip-permissions"),
     "--max-turns", "--resume"},
    {"codex", "codex", "danger-full-access",
     LIST("codex", "exec", "--json", "--skip-git-repo-check",
          "--dangerously-bypass-approvals-and-sandbox"),
     NULL, "resume", "-"},
    {"gemini", "gemini-cli", "yolo",
     LIST("env", "GEMINI_CLI_TRUST_WORKSPACE=true", "gemini", "--output-format", "stream-json",
          "--yolo"),
     NULL, "--resume"},
};

const struct delegate *delegate_at(size_t index)
{
    return index < COUNT(delegates) ? &delegates[index] : NULL;
}

const struct delegate *delegate_find(const char *name)
{
    EACH (delegate, delegates, COUNT(delegates))
        if (text_equal(delegate->name, name))
            return delegate;
    return NULL;
}

void delegate_command(const struct delegate *delegate, const char *model, long max_turns,
                      const char *conversation, struct strv *argv)
{
    strv_extend(argv, delegate->command);
    if (model)
        STRV_ADD(argv, "--model", model);
    if (max_turns && delegate->turn_limit) {
        strv_add(argv, delegate->turn_limit);
        strv_printf(argv, "%ld", max_turns);
    }
    if (conversation)
        STRV_ADD(argv, delegate->resume, conversation);
    STRV_ADD(argv, delegate->from_stdin);
}
