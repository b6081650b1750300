#include "broker/egress.h"

#include "base/record.h"

bool egress_choose(struct branch *branch, const json_t *args, const struct recipe *recipe UNUSED,
                   struct error *error)
{
    const char *mode = record_text(args, "network");
    return !mode || network_mode_parse(mode, &branch->network) ||
           error_set(error, "Use --open or --airgap.", "the network mode %s is not available",
                     mode);
}
