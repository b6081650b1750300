#include "template/agent_file.h"

bool agent_file_load(struct layers *layers, const char *config_dir, const char *name,
                     struct error *error)
{
    return layers_load(layers, config_dir, "agent", name,
                       LIST("label", "tool", "process", "commands", "unattended", "asking",
                            "carried", "prepare", "prompt", "question", "settings", "rules"),
                       error);
}
