#include "server/question.h"

#include "control/protocol.h"
#include "server/client.h"
#include "server/server.h"

struct open_question {
    int64_t id;
    struct request *request;
    struct job_wait *wait;
    bool *yes;
};

static void send_question(const struct client *client, const struct job_question *question)
{
    json_auto_t *event =
        json_pack("{ss so}", "event", "question", "data", job_question_write(question));
    control_write(client->wire, event);
}

static void end_question(void *user)
{
    struct open_question *open = user;
    struct client *client = open->request->client;
    ARRAY_REMOVE_VALUE(client->questions, client->question_count, open);
    send_question(client, &(struct job_question){open->id});
    job_wait_done(open->wait, NULL);
    free(open);
}

static struct request *find_attendant(const struct server *server, const struct job *job)
{
    for (size_t i = 0; i < server->client_count; i++) {
        for (size_t k = 0; k < server->clients[i]->request_count; k++) {
            struct request *request = server->clients[i]->requests[k];
            if (request->attended && request->job && job_waits_for(request->job, job))
                return request;
        }
    }
    return NULL;
}

void question_ask(struct job *job, struct core *core, struct job_question question, bool *yes)
{
    *yes = false;
    struct request *request = find_attendant(core->server, job);
    if (!request)
        return;
    struct client *client = request->client;
    struct open_question *open = mem_alloc(sizeof *open);
    question.id = ++client->questions_asked;
    *open = (struct open_question){question.id, request, job_wait(job, end_question, open), yes};
    ARRAY_PUSH(client->questions, client->question_count) = open;
    job_label(job, "Waiting for an answer");
    send_question(client, &question);
}

void question_answer(struct request *request)
{
    PARSED(job_answer, answer, request->args);
    const struct client *client = request->client;
    for (size_t i = 0; i < client->question_count; i++) {
        if (client->questions[i]->id == answer.id) {
            *client->questions[i]->yes = answer.yes;
            end_question(client->questions[i]);
            request_reply(request, NULL);
            return;
        }
    }
    error_set(&request->error, NULL, "nothing waits for that answer any more");
}

void question_drop_all(struct request *request)
{
    const struct client *client = request->client;
    for (size_t i = client->question_count; i-- > 0;)
        if (client->questions[i]->request == request)
            end_question(client->questions[i]);
}
