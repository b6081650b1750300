/* The commands for templates and tools, in the order of the help. */
#include "cli/commands.h"

extern const struct cli_command command_build, command_templates_list, command_templates_show,
    command_templates_new, command_templates_edit, command_templates_check,
    command_templates_approve, command_templates_save, command_templates_remove, command_tools_list,
    command_tools_show, command_run;

const struct cli_command *const template_commands[] = {
    &command_build,
    &command_templates_list,
    &command_templates_show,
    &command_templates_new,
    &command_templates_edit,
    &command_templates_check,
    &command_templates_approve,
    &command_templates_save,
    &command_templates_remove,
    &command_tools_list,
    &command_tools_show,
    &command_run,
    NULL,
};
