#include "broker/relay/dial.h"

#include "base/file.h"
#include "broker/common/keeper_protocol.h"
#include "broker/relay/broker.h"

struct dial {
    struct broker *broker;
    int64_t id;
    dial_done_fn *done;
    void *user;
};

struct dial *dial_start(struct broker_branch *branch, const char *host, int port, bool plain_http,
                        dial_done_fn *done, void *user)
{
    struct broker *broker = branch->broker;
    struct dial *dial = mem_alloc(sizeof *dial);
    *dial = (struct dial){broker, ++broker->last_dial, done, user};
    keeper_send(broker->keeper, KEEPER_DIAL,
                PACK(keeper_request, broker->serial, dial->id, branch->id, host, .port = port,
                     .plain_http = plain_http),
                -1);
    return ARRAY_PUSH(broker->dials, broker->dial_count) = dial;
}

void dial_cancel(struct dial *dial)
{
    if (!dial)
        return;
    keeper_send(dial->broker->keeper, KEEPER_CANCEL, PACK(keeper_request, .id = dial->id), -1);
    ARRAY_REMOVE_VALUE(dial->broker->dials, dial->broker->dial_count, dial);
    free(dial);
}

void dial_finish(struct broker *broker, const json_t *message)
{
    PARSED(keeper_dialled, news, message);
    AUTO_FD int fd = news.problem ? -1 : wire_take_fd(broker->keeper);
    size_t index = 0;
    while (index < broker->dial_count && broker->dials[index]->id != news.id)
        index++;
    if (index == broker->dial_count) /* it has been cancelled */
        return;
    AUTO_FREE struct dial *dial = broker->dials[index];
    ARRAY_REMOVE(broker->dials, broker->dial_count, index);
    const char *problem = news.problem || fd >= 0 ? news.problem : "too many files are open";
    dial->done(dial->user, &(struct dial_result){file_take(&fd), problem, news.refused,
                                                 news.is_proxy, news.proxy_authorization});
}
