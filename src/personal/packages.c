#include "personal/packages.h"

#include "template/format.h"

bool personal_packages_read(struct packages *packages, const struct yaml_node *node,
                            struct error *error)
{
    AUTO_DIAGNOSTICS struct diagnostics found = {0};
    if (!yaml_is_absent(node))
        schema_read(&format_packages, node, packages, &found);
    return diagnostics_pass(&found, error);
}

void personal_packages_free(struct packages *packages)
{
    schema_free(&format_packages, packages);
}
