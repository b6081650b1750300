#include "devcontainer/compose.h"

void compose_install(struct job *job UNUSED, struct branch *machine UNUSED,
                     const struct recipe *recipe UNUSED, struct error *failure UNUSED)
{
}
