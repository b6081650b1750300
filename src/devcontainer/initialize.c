#include "devcontainer/initialize.h"

void devcontainer_initialize(struct job *job UNUSED, const struct recipe *recipe UNUSED)
{
}
