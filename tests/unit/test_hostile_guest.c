/* The host's end of a link, against a guest that breaks the protocol. */
#include "unit.h"

#include "base/file.h"
#include "base/loop.h"
#include "base/sock.h"
#include "link/link.h"

#include <fcntl.h>
#include <unistd.h>

struct rig {
    uv_loop_t loop;
    struct link *link;
    int guest;
    char *fault, *reason;
    int pty;
    size_t received;
};

static void on_changed(void *user UNUSED)
{
}

static void on_lost(void *user, const char *fault)
{
    struct rig *rig = user;
    rig->fault = mem_strdup(fault ? fault : "hung up");
    link_free(rig->link);
    rig->link = NULL;
}

static void on_opened(void *user, bool started UNUSED, int pty)
{
    ((struct rig *)user)->pty = pty;
}

static void on_data(void *user, bool is_stderr UNUSED, const char *bytes UNUSED, size_t length)
{
    ((struct rig *)user)->received += length;
}

static void on_closed(void *user, int status UNUSED, const char *reason)
{
    mem_replace(&((struct rig *)user)->reason, reason);
}

static int set_up(void **state)
{
    static const struct link_events link_events = {.changed = on_changed, .lost = on_lost};
    static const struct stream_events events = {
        .opened = on_opened, .data = on_data, .closed = on_closed};
    struct rig *rig = *state = mem_alloc(sizeof *rig);
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    uv_loop_init(&rig->loop);
    rig->link = link_new(&rig->loop, ends[0], &link_events, rig);
    rig->guest = ends[1];
    rig->pty = -1;
    stream_open(rig->link, &(struct command){.session = "1"}, &events, rig);
    return 0;
}

static int tear_down(void **state)
{
    AUTO_FREE struct rig *rig = *state;
    link_free(rig->link);
    file_close(&rig->guest);
    file_close(&rig->pty);
    free(rig->fault);
    free(rig->reason);
    loop_close(&rig->loop);
    return 0;
}

static void guest_sends(struct rig *rig, uint8_t type, const int32_t *numbers, size_t count,
                        const char *bytes, size_t length, int fd)
{
    AUTO_BUF struct buf out = {0};
    frame_add_numbers(&out, 1, type, numbers, count, bytes, length);
    sock_send(rig->guest, out.data, out.length, fd);
    uv_run(&rig->loop, UV_RUN_NOWAIT);
}

TEST(a_terminal_is_accepted)
{
    struct rig *rig = *state;
    AUTO_FD int master = posix_openpt(O_RDWR | O_NOCTTY);
    guest_sends(rig, LINK_OPENED, FRAME_NUMBERS(1, 1), NULL, 0, master);
    assert_true(isatty(rig->pty));
    assert_null(rig->fault);
}

TEST(any_other_descriptor_ends_the_link)
{
    struct rig *rig = *state;
    AUTO_FD int other = open("/dev/null", O_RDWR);
    guest_sends(rig, LINK_OPENED, FRAME_NUMBERS(1, 1), NULL, 0, other);
    assert_int_equal(rig->pty, -1);
    assert_string_equal(rig->fault, "it sent a descriptor that is no terminal");
}

TEST(no_more_than_a_window_is_ever_delivered)
{
    struct rig *rig = *state;
    static const char block[LINK_MAX_DATA];
    for (int i = 0; i <= LINK_WINDOW / LINK_MAX_DATA; i++)
        guest_sends(rig, LINK_DATA, NULL, 0, block, sizeof block, -1);
    assert_int_equal(rig->received, LINK_WINDOW);
    assert_string_equal(rig->fault, "it sent more than its window");
}

TEST(an_oversized_frame_is_refused_before_it_is_read)
{
    struct rig *rig = *state;
    sock_send(rig->guest, "\1\0\0\0\xff\xff\xff\5", FRAME_HEADER, -1);
    uv_run(&rig->loop, UV_RUN_NOWAIT);
    assert_string_equal(rig->fault, "it sent an oversized frame");
}

TEST(credit_for_nothing_ends_the_link)
{
    guest_sends(*state, LINK_CREDIT, FRAME_NUMBERS(1), NULL, 0, -1);
    assert_string_equal(((struct rig *)*state)->fault, "it acknowledged data that was never sent");
}

TEST(a_reason_is_made_safe_and_an_unknown_frame_is_passed_over)
{
    struct rig *rig = *state;
    guest_sends(rig, 250, NULL, 0, "later", 5, -1);
    guest_sends(rig, LINK_ERROR, NULL, 0, "\033[2J", 4, -1);
    assert_string_equal(rig->reason, "^[[2J");
    assert_null(rig->fault);
}

#define LINK_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        LINK_TEST(a_terminal_is_accepted),
        LINK_TEST(any_other_descriptor_ends_the_link),
        LINK_TEST(no_more_than_a_window_is_ever_delivered),
        LINK_TEST(an_oversized_frame_is_refused_before_it_is_read),
        LINK_TEST(credit_for_nothing_ends_the_link),
        LINK_TEST(a_reason_is_made_safe_and_an_unknown_frame_is_passed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
