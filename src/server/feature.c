#include "server/feature.h"

#include "review/watch.h"
#include "server/agents.h"
#include "server/disk.h"
#include "server/purge.h"
#include "server/recovery.h"
#include "server/spare.h"
#include "server/state.h"

static void *open_watch(struct server *server)
{
    server->watch = watch_new(&server->core);
    return server;
}

static void close_watch(void *server)
{
    watch_free(((struct server *)server)->watch);
}

static void tick_watch(void *server)
{
    watch_tick(((struct server *)server)->watch, state_has_subscribers(server));
}

static const struct feature watch_feature = {open_watch, close_watch, tick_watch};

static const struct feature *const features[] = {
    &recovery_feature, &ssh_feature, &port_feature,  &watch_feature, &agents_feature,
    &task_feature,     &mcp_feature, &purge_feature, &disk_feature,  &spare_feature,
};

void *feature_state(const struct server *server, const struct feature *feature)
{
    for (size_t i = 0; i < server->feature_count; i++)
        if (features[i] == feature)
            return server->features[i];
    return NULL;
}

void features_open(struct server *server)
{
    for (size_t i = 0; i < COUNT(features); i++) {
        void *state = features[i]->open(server);
        ARRAY_PUSH(server->features, server->feature_count) = state;
    }
}

void features_close(struct server *server)
{
    while (server->feature_count) {
        size_t last = --server->feature_count;
        if (features[last]->close)
            features[last]->close(server->features[last]);
    }
    free(server->features);
}

void features_tick(struct server *server)
{
    for (size_t i = 0; i < server->feature_count; i++)
        if (features[i]->tick)
            features[i]->tick(server->features[i]);
}

void features_stopping(struct server *server)
{
    for (size_t i = 0; i < server->feature_count; i++)
        if (features[i]->stopping)
            features[i]->stopping(server->features[i]);
}

void features_branch_changed(struct server *server, struct branch *branch)
{
    for (size_t i = 0; i < server->feature_count; i++)
        if (features[i]->branch_changed)
            features[i]->branch_changed(server->features[i], branch);
}

void features_branch_removed(struct server *server, struct branch *branch)
{
    for (size_t i = 0; i < server->feature_count; i++)
        if (features[i]->branch_removed)
            features[i]->branch_removed(server->features[i], branch);
}

void features_describe(struct server *server, json_t *description)
{
    for (size_t i = 0; i < server->feature_count; i++)
        if (features[i]->describe)
            features[i]->describe(server->features[i], description);
}
