/* Reading a devcontainer.json into the template that names it. */
#pragma once

#include "template/definition.h"

/* For a template without errors, whose root is set. Does nothing if it names none. */
void devcontainer_attach(struct definition *definition);
