#include "engine/incus/rest.h"

#include "base/file.h"
#include "base/loop.h"

#include <curl/curl.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BODY_LIMIT = 64 << 20, TIMEOUT_SECONDS = 120, KEPT_CONNECTIONS = 8 };

struct rest {
    uv_loop_t *loop;
    int socket;
    CURLM *multi;
    uv_timer_t *timer;
    struct rest_call **calls;
    size_t call_count;
};

struct rest_call {
    struct rest *rest;
    const struct rest_events *events;
    void *user;
    CURL *easy;
    struct curl_slist *headers;
    int file;
    off_t size, sent;
    struct rest_response response;
};

static void detach(struct rest_call *call)
{
    struct rest *rest = call->rest;
    ARRAY_REMOVE_VALUE(rest->calls, rest->call_count, call);
    curl_multi_remove_handle(rest->multi, call->easy);
    curl_easy_cleanup(call->easy);
    curl_slist_free_all(call->headers);
}

static void call_free(struct rest_call *call)
{
    file_close(&call->file);
    buf_free(&call->response.body);
    error_clear(&call->response.error);
    free(call->response.etag);
    free(call);
}

static void finish(struct rest_call *call)
{
    detach(call);
    call->events->done(call->user, &call->response);
    call_free(call);
}

static void act(struct rest *rest, curl_socket_t fd, int flags)
{
    int count;
    curl_multi_socket_action(rest->multi, fd, flags, &count);
    for (const CURLMsg *message; (message = curl_multi_info_read(rest->multi, &count));) {
        struct rest_call *call;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &call);
        curl_easy_getinfo(call->easy, CURLINFO_RESPONSE_CODE, &call->response.status);
        if (message->data.result != CURLE_OK && !call->response.error.message)
            error_set(&call->response.error, NULL, "the connection failed (%s)",
                      curl_easy_strerror(message->data.result));
        finish(call);
    }
}

static void on_ready(uv_poll_t *watch, int status, int events)
{
    uv_os_fd_t fd;
    uv_fileno((uv_handle_t *)watch, &fd);
    act(watch->data, fd,
        (status < 0 ? CURL_CSELECT_ERR : 0) | (events & UV_READABLE ? CURL_CSELECT_IN : 0) |
            (events & UV_WRITABLE ? CURL_CSELECT_OUT : 0));
}

static int watch_socket(CURL *easy UNUSED, curl_socket_t fd, int what, void *user, void *watch)
{
    struct rest *rest = user;
    if (what == CURL_POLL_REMOVE) {
        loop_drop(watch);
        return 0;
    }
    if (!watch)
        curl_multi_assign(rest->multi, fd, watch = loop_watch(rest->loop, fd, on_ready, rest));
    uv_poll_start(
        watch, (what & CURL_POLL_IN ? UV_READABLE : 0) | (what & CURL_POLL_OUT ? UV_WRITABLE : 0),
        on_ready);
    return 0;
}

static void on_timeout(uv_timer_t *timer)
{
    act(timer->data, CURL_SOCKET_TIMEOUT, 0);
}

static int set_timer(CURLM *multi UNUSED, long ms, void *user)
{
    const struct rest *rest = user;
    if (ms < 0)
        uv_timer_stop(rest->timer);
    else
        uv_timer_start(rest->timer, on_timeout, ms, 0);
    return 0;
}

struct rest *rest_new(uv_loop_t *loop, const char *socket, struct error *error)
{
    struct rest *rest = mem_alloc(sizeof *rest);
    if (!(rest->multi = curl_multi_init())) {
        error_set(error, NULL, "cannot start libcurl");
        free(rest);
        return NULL;
    }
    rest->loop = loop;
    rest->socket = open(socket, O_PATH | O_CLOEXEC);
    rest->timer = loop_timer(loop, rest);
    curl_multi_setopt(rest->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(rest->multi, CURLMOPT_SOCKETDATA, rest);
    curl_multi_setopt(rest->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(rest->multi, CURLMOPT_TIMERDATA, rest);
    curl_multi_setopt(rest->multi, CURLMOPT_MAXCONNECTS, (long)KEPT_CONNECTIONS);
    return rest;
}

void rest_free(struct rest *rest)
{
    if (!rest)
        return;
    curl_multi_cleanup(rest->multi);
    loop_drop(rest->timer);
    file_close(&rest->socket);
    free(rest->calls);
    free(rest);
}

static size_t on_body(char *bytes, size_t size UNUSED, size_t length, void *user)
{
    struct rest_response *response = &((struct rest_call *)user)->response;
    if (response->body.length + length > BODY_LIMIT)
        return error_set(&response->error, NULL, "the answer is too large");
    buf_add(&response->body, bytes, length);
    return length;
}

static size_t on_header(char *line, size_t size UNUSED, size_t length, void *user)
{
    static const char name[] = "ETag: ";
    struct rest_response *response = &((struct rest_call *)user)->response;
    if (!response->etag && length > strlen(name) && strncasecmp(line, name, strlen(name)) == 0) {
        response->etag = mem_strndup(line + strlen(name), length - strlen(name));
        response->etag[strcspn(response->etag, "\r\n")] = '\0';
    }
    return length;
}

static size_t read_file(char *bytes, size_t size UNUSED, size_t length, void *user)
{
    struct rest_call *call = user;
    ssize_t got = read(call->file, bytes, length);
    if (got < 0)
        return CURL_READFUNC_ABORT;
    off_t percent = call->sent * 100 / MAX(call->size, 1);
    call->sent += got;
    if (call->sent * 100 / MAX(call->size, 1) != percent)
        call->events->progress(call->user, (double)call->sent / (double)MAX(call->size, 1));
    return got;
}

#define SET(option, value) curl_easy_setopt(call->easy, CURLOPT_##option, value)

static void set_body(struct rest_call *call, const struct rest_request *request)
{
    SET(TIMEOUT, request->untimed ? 0L : (long)TIMEOUT_SECONDS);
    if (request->file) {
        call->size = lseek(call->file, 0, SEEK_END);
        lseek(call->file, 0, SEEK_SET);
        SET(POST, 1L);
        SET(POSTFIELDSIZE_LARGE, (curl_off_t)call->size);
        SET(READFUNCTION, read_file);
        SET(READDATA, call);
    } else if (request->body) {
        SET(POSTFIELDSIZE_LARGE, (curl_off_t)request->length);
        SET(COPYPOSTFIELDS, request->body);
    }
}

struct rest_call *rest_send(struct rest *rest, const struct rest_request *request,
                            const struct rest_events *events, void *user, struct error *error)
{
    int file = request->file ? open(request->file, O_RDONLY | O_CLOEXEC) : -1;
    if (request->file && file < 0) {
        error_errno(error, "cannot read %s", request->file);
        return NULL;
    }
    struct rest_call *call = mem_alloc(sizeof *call);
    *call = (struct rest_call){
        rest, events, user, curl_easy_init(), curl_slist_append(NULL, "Expect:"), file};
    for (const char *const *header = request->headers; header && *header; header++)
        call->headers = curl_slist_append(call->headers, *header);
    AUTO_FREE char *url = mem_printf("http://incus%s", request->target);
    /* The real path may be longer than a socket address holds. */
    AUTO_FREE char *socket = mem_printf("/proc/self/fd/%d", rest->socket);
    SET(URL, url);
    SET(CUSTOMREQUEST, request->method);
    SET(HTTPHEADER, call->headers);
    SET(USERAGENT, "coppice/" PACKAGE_VERSION);
    SET(PRIVATE, call);
    SET(NOSIGNAL, 1L);
    SET(PROXY, "");
    SET(UNIX_SOCKET_PATH, socket);
    SET(WRITEFUNCTION, on_body);
    SET(WRITEDATA, call);
    SET(HEADERFUNCTION, on_header);
    SET(HEADERDATA, call);
    set_body(call, request);
    curl_multi_add_handle(rest->multi, call->easy);
    ARRAY_PUSH(rest->calls, rest->call_count) = call;
    return call;
}

void rest_cancel(struct rest_call *call)
{
    detach(call);
    call_free(call);
}

void rest_fail_all(struct rest *rest, const struct error *error)
{
    while (rest && rest->call_count) {
        error_copy(&rest->calls[0]->response.error, error);
        finish(rest->calls[0]);
    }
}
