/* coppice-server: the server, and the processes of its own that need its libraries. */
#include "server/server.h"
#include "access/cp_receive.h"
#include "base/programs.h"
#include "base/text.h"
#include "broker/approvals.h"
#include "broker/budget.h"
#include "broker/common/protocol.h"
#include "broker/denial.h"
#include "broker/trial.h"
#include "engine/hosts.h"
#include "lifecycle/disk.h"
#include "lifecycle/purge.h"
#include "lifecycle/spare.h"
#include "oci/subprocess.h"
#include "server/emit.h"
#include "task/everything.h"

extern const struct feature personal_feature, broker_feature, pane_feature, builder_feature,
    access_feature, port_feature, review_feature, agent_feature, task_feature, mcp_feature,
    lifecycle_feature, host_feature, timeline_feature, check_feature, pr_feature, setup_feature,
    pane_history_feature;

/* They open in this order. One whose hooks use another's state comes after it. */
static const struct feature *const features[] = {
    &server_feature,     &emit_feature,         &host_feature,
    &broker_feature,     &denial_feature,       &approvals_feature,
    &budget_feature,     &builder_feature,      &personal_feature,
    &review_feature,     &access_feature,       &port_feature,
    &pane_feature,       &agent_feature,        &task_feature,
    &mcp_feature,        &purge_feature,        &disk_feature,
    &spare_feature,      &lifecycle_feature,    &timeline_feature,
    &check_feature,      &pr_feature,           &setup_feature,
    &everything_feature, &pane_history_feature, NULL,
};

int main(int argc, char **argv)
{
    const char *role = programs_begin(argc, argv);
    if (text_equal(role, "__server") && argc == 3)
        return server_main(features, argv[2]);
    if (text_equal(role, "__broker"))
        return broker_main();
    if (text_equal(role, "__keeper"))
        return keeper_main();
    if (text_equal(role, "__trial"))
        return broker_trial_main();
    if (text_equal(role, "__incus"))
        return hosts_subprocess(argc - 2, argv + 2);
    if (text_equal(role, "__oci"))
        return oci_subprocess(argc - 2, argv + 2);
    if (text_equal(role, "__receive") && argc == 4)
        return cp_receive_main(argv[2], argv[3]);
    fputs("This is a part of Coppice, which starts it when it is needed. Run `coppice`.\n", stderr);
    return 2;
}
