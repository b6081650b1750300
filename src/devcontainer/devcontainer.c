#include "devcontainer/devcontainer.h"

void devcontainer_attach(struct definition *definition UNUSED)
{
}
