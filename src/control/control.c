#include "control/control.h"

#include "base/record.h"
#include "base/text.h"

struct control_call {
    int64_t id;
    control_done_fn *done;
    control_progress_fn *progress;
    void *user;
};

struct control {
    struct wire *wire;
    const struct control_events *events;
    void *user;
    struct control_call *calls;
    size_t call_count;
    int64_t last_id;
    size_t searched; /* of the line that is arriving */
};

static void end_call(struct control *control, size_t index, json_t *result,
                     const struct error *error)
{
    struct control_call call = control->calls[index];
    ARRAY_REMOVE(control->calls, control->call_count, index);
    if (call.done)
        call.done(call.user, result, error);
    if (control->events->answered)
        control->events->answered(control->user);
}

static void dispatch(struct control *control, json_t *message)
{
    const char *event = record_text(message, "event");
    if (text_equal(event, "question") && control->events->asked)
        control->events->asked(control->user, json_object_get(message, "data"));
    else if (event && control->events->event)
        control->events->event(control->user, event, json_object_get(message, "data"));
    for (size_t i = 0; !event && i < control->call_count; i++) {
        const struct control_call *call = &control->calls[i];
        if (call->id != record_int(message, "id"))
            continue;
        json_t *result = json_object_get(message, "result");
        AUTO_ERROR struct error error = {0};
        if (json_object_get(message, "error"))
            record_unpack_error(json_object_get(message, "error"), &error);
        if (result || error.message)
            end_call(control, i, result, result ? NULL : &error);
        else if (call->progress)
            call->progress(call->user, json_object_get(message, "progress"));
        return;
    }
}

static size_t on_data(void *user, const char *bytes, size_t length)
{
    struct control *control = user;
    const char *end = memchr(bytes + control->searched, '\n', length - control->searched);
    control->searched = end ? 0 : length;
    if (!end)
        return 0;
    json_auto_t *message = json_loadb(bytes, end - bytes, JSON_ALLOW_NUL, NULL);
    dispatch(control, message);
    return end - bytes + 1;
}

static void on_end(void *user)
{
    struct control *control = user;
    AUTO_ERROR struct error error = {0};
    error_set(&error, "Try again; a new one starts by itself.", "the server went away");
    while (control->call_count)
        end_call(control, 0, NULL, &error);
    if (control->events->lost)
        control->events->lost(control->user);
}

struct control *control_new(uv_loop_t *loop, int fd, const struct control_events *events,
                            void *user)
{
    static const struct wire_events wire_events = {on_data, on_end};
    struct control *control = mem_alloc(sizeof *control);
    *control = (struct control){wire_new(loop, fd, &wire_events, control), events, user};
    return control;
}

void control_free(struct control *control)
{
    if (control) {
        wire_free(control->wire);
        free(control->calls);
        free(control);
    }
}

void control_call(struct control *control, const char *op, json_t *args, control_done_fn *done,
                  control_progress_fn *progress, void *user)
{
    ARRAY_PUSH(control->calls, control->call_count) =
        (struct control_call){++control->last_id, done, progress, user};
    json_auto_t *request = json_pack("{si sI ss so?}", "v", control_version_for(op, args), "id",
                                     (json_int_t)control->last_id, "op", op, "args", args);
    if (control->events->asked)
        json_object_set_new(request, "attended", json_true());
    control_write(control->wire, request);
}

void control_forget(struct control *control, const void *user)
{
    for (size_t i = control ? control->call_count : 0; i-- > 0;) {
        json_int_t id = control->calls[i].id;
        if (control->calls[i].user == user) {
            ARRAY_REMOVE(control->calls, control->call_count, i);
            control_call(control, "withdraw", json_pack("{sI}", "id", id), NULL, NULL, NULL);
        }
    }
}

struct strv control_notes(const json_t *result)
{
    struct strv notes = {0};
    record_unpack_list(json_object_get(result, "notes"), &notes);
    return notes;
}
