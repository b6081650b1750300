/* Help, made from the commands' entries. */
#include "cli/cli.h"

#include "base/text.h"

#include <stdio.h>

const struct cli_command *cli_command_at(size_t index)
{
    for (const struct cli_command *const *table = cli_tables; *table; table++)
        for (const struct cli_command *command = *table; command->name; command++)
            if (index-- == 0)
                return command;
    return NULL;
}

void cli_print_help(const char *group)
{
    if (group)
        printf("Usage: coppice %s COMMAND [OPTIONS]\n\n", group);
    else
        fputs("Coppice gives each coding agent a disposable Linux workstation.\n\n"
              "Usage: coppice                   the dashboard\n"
              "       coppice COMMAND [OPTIONS]\n",
              stdout);
    AUTO_FREE char *prefix = mem_printf("%s ", text_or(group, ""));
    const struct cli_command *command;
    for (size_t i = 0; (command = cli_command_at(i)); i++) {
        if (!group && command->heading)
            printf("\n%s:\n", command->heading);
        if (*command->summary && (!group || text_starts(command->name, prefix)))
            printf("  %-17s %s\n", command->name, command->summary);
    }
    fputs("\n`coppice COMMAND --help` describes one command.\n", stdout);
}

void cli_print_command_help(const struct cli_command *command)
{
    if (!*command->summary) { /* it stands for its group */
        cli_print_help(command->name);
        return;
    }
    printf("Usage: coppice %s %s\n\n%s.\n%s", command->name, command->usage, command->summary,
           command->options ? "\n" : "");
    for (const struct cli_option *option = command->options; option && option->name; option++) {
        AUTO_FREE char *form = mem_printf(
            "%c%c%c --%s %s", option->letter ? '-' : ' ', option->letter ? option->letter : ' ',
            option->letter ? ',' : ' ', option->name, text_or(option->value, ""));
        if (option->help)
            printf("  %-30s %s\n", form, option->help);
    }
}
