#include "oci/attach.h"

void oci_attach(struct definition *definition UNUSED)
{
}
