/* The parts of virtual machines that need none: the carrier, the console, modules and postures. */
#include "tests/unit/unit.h"

#include "base/file.h"
#include "base/text.h"
#include "engine/local/vm/command.h"
#include "engine/local/vm/console.h"
#include "guest/modules.h"
#include "link/carrier.h"
#include "ui/dashboard/posture.h"

#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

/* A carrier, with the far ends of its port and its link. */
struct rig {
    struct carrier carrier;
    int port, link;
};

static int open_pair(int *other)
{
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    *other = ends[1];
    return ends[0];
}

static void echo(struct carrier *carrier, const struct frame *frame)
{
    carrier_send(carrier, CARRIER_ECHO, frame->payload, frame->length);
}

static void rig_open(struct rig *rig)
{
    rig->carrier = (struct carrier){open_pair(&rig->port), -1, echo};
    carrier_attach(&rig->carrier, open_pair(&rig->link), 7);
}

static void rig_close(struct rig *rig)
{
    carrier_close(&rig->carrier);
    file_close(&rig->port);
    file_close(&rig->link);
}

static void settle(struct rig *rig)
{
    struct pollfd fds[CARRIER_FDS];
    for (int rounds = 0;; rounds++) {
        assert_true(rounds < 1000); /* it must not spin */
        carrier_prepare(&rig->carrier, fds);
        if (poll(fds, CARRIER_FDS, 0) <= 0 || !carrier_work(&rig->carrier, fds))
            return;
    }
}

static bool send_frame(struct rig *rig, uint32_t number, uint8_t type, const char *text)
{
    AUTO_BUF struct buf out = {0};
    frame_add(&out, number, type, text, strlen(text));
    bool whole = write(rig->port, out.data, out.length) == (ssize_t)out.length;
    settle(rig);
    return whole;
}

static void expect_bytes(int fd, const char *bytes, size_t length)
{
    char got[64];
    assert_int_equal(read(fd, got, sizeof got), length);
    assert_memory_equal(got, bytes, length);
}

TEST(a_link_gets_no_byte_of_an_earlier_one)
{
    struct rig rig;
    rig_open(&rig);
    send_frame(&rig, 6, CARRIER_DATA, "old");
    send_frame(&rig, 6, CARRIER_CLOSE, "");
    send_frame(&rig, 7, CARRIER_DATA, "new");
    expect_bytes(rig.link, "new", 3);
    assert_int_equal(write(rig.link, "hi", 2), 2);
    settle(&rig);
    expect_bytes(rig.port, "\7\0\0\0\2\0\0\1hi", 10);
    send_frame(&rig, 7, CARRIER_CLOSE, "");
    expect_bytes(rig.link, "", 0);
    rig_close(&rig);
}

TEST(an_oversized_frame_ends_the_link_and_is_not_kept)
{
    struct rig rig;
    rig_open(&rig);
    assert_int_equal(write(rig.port, "\7\0\0\0\377\377\377\1more", 12), 12);
    settle(&rig);
    expect_bytes(rig.link, "", 0);
    assert_int_equal(rig.carrier.from_port.length, 0);
    rig_close(&rig);
}

TEST(a_guest_that_floods_or_stops_reading_fills_no_memory)
{
    enum { MOST = 3 * CARRIER_BACKLOG };
    char text[4000] = "";
    memset(text, 'x', sizeof text - 1);
    struct rig rig;
    rig_open(&rig);
    for (int i = 0; i < 1000; i++) {
        assert_true(send_frame(&rig, 0, CARRIER_HELLO, text));
        if (write(rig.link, text, sizeof text) > 0)
            settle(&rig);
    }
    assert_in_range(rig.carrier.to_port.length, CARRIER_BACKLOG, MOST);
    int sent = 0;
    while (send_frame(&rig, 7, CARRIER_DATA, text))
        assert_true(++sent < 1000);
    assert_in_range(rig.carrier.to_link.length, CARRIER_BACKLOG, MOST);
    file_close(&rig.link);
    settle(&rig);
    assert_int_equal(rig.carrier.link, -1);
    rig_close(&rig);
}

static void say(struct console *console, const char *text)
{
    console_add(console, text, strlen(text));
}

TEST(the_kernels_last_words_in_this_boot_decide_its_fate)
{
    struct console console = {-1};
    assert_int_equal(console_fate(&console), CONSOLE_RUNNING);
    say(&console, "[ 1.0] reboot: Restarting sy");
    say(&console, "stem\r\n");
    assert_int_equal(console_fate(&console), CONSOLE_REBOOTED);
    console.boot = console.text.length;
    assert_int_equal(console_fate(&console), CONSOLE_RUNNING);
    say(&console, "reboot: Power down\r\n[ 2.0] Kernel panic - not syncing: \033[2J\r\n RIP\r\n");
    assert_int_equal(console_fate(&console), CONSOLE_PANICKED);
    AUTO_FREE char *complaint = console_complaint(&console);
    assert_string_equal(complaint, "Kernel panic - not syncing: ^[[2J");
    buf_free(&console.text);
}

TEST(a_console_log_keeps_only_its_end)
{
    FILE *file = tmpfile();
    struct console console = {file ? fileno(file) : -1};
    for (int i = 0; i < 100000; i++)
        say(&console, "noise and more noise\r\n");
    say(&console, "the end\n");
    AUTO_BUF struct buf log = {0};
    lseek(console.log, 0, SEEK_SET);
    assert_true(file_read_fd(console.log, (size_t)2 * CONSOLE_KEPT, &log));
    assert_true(log.length >= CONSOLE_KEPT && text_ends(log.data, "noise\nthe end\n"));
    assert_string_equal(log.data, console.text.data);
    buf_free(&console.text);
    fclose(file);
}

static void expect_modules(const char *const *names, const char *expected)
{
    AUTO_STRV struct strv files = {0};
    for (; *names; names++)
        modules_resolve(
            "k/base.ko:\nk/ring-a.ko.xz: k/base.ko\nk/top.ko: k/ring-a.ko.xz k/base.ko\n"
            "k/topper.ko:",
            "# Aliases\nalias fs-top top\nalias pci:v1*d2* topper\nalias broken\n", *names, &files);
    AUTO_FREE char *joined = strv_join(&files, " ");
    assert_string_equal(joined, expected);
}

TEST(a_module_comes_after_what_it_needs_and_only_once)
{
    expect_modules(LIST("top"), "k/base.ko k/ring-a.ko.xz k/top.ko");
    expect_modules(LIST("ring_a", "fs-top", "base"), "k/base.ko k/ring-a.ko.xz k/top.ko");
    expect_modules(LIST("pci:v100d2x"), "k/topper.ko");
    expect_modules(LIST("to", "broken", "", "k"), "");
}

static char *qemu_line(struct vm_shape shape)
{
    AUTO_STRV struct strv argv = {0};
    shape.qemu = "qemu";
    command_for_qemu(&shape, &argv);
    return strv_join(&argv, " ");
}

TEST(qemu_has_its_sandbox_one_accelerator_and_a_network_only_if_asked)
{
    AUTO_FREE char *usual = qemu_line((struct vm_shape){.hostname = "b"});
    assert_non_null(strstr(usual, " -sandbox on,obsolete=deny,elevateprivileges=deny,spawn=deny"));
    assert_non_null(strstr(usual, " -nodefaults "));
    assert_non_null(strstr(usual, " -accel kvm "));
    assert_true(!strstr(usual, "tcg") && !strstr(usual, "net") && !strstr(usual, "mitigations"));
    assert_null(strstr(usual, "norandmaps"));
    AUTO_FREE char *other =
        qemu_line((struct vm_shape){.hostname = "b", .emulated = true, .network = true});
    assert_true(!strstr(other, "kvm") && strstr(other, "-netdev tap,"));
}

static void expect_posture(const char *branch, const char *const *forms, enum role role)
{
    json_auto_t *json = json_loads(branch, 0, NULL);
    PARSED(branch_listing, listing, json);
    const struct branch_listing *parsed = &listing;
    for (enum posture_form form = POSTURE_TAGS; form <= POSTURE_NAMES; form++) {
        AUTO_FREE char *text = posture_text(parsed, form);
        AUTO_FREE char *fitted = posture_fit(parsed, POSTURE_TAGS, form, text_width(text));
        assert_string_equal(text, forms[form]);
        assert_string_equal(fitted, text);
    }
    AUTO_FREE char *squeezed = posture_fit(parsed, POSTURE_TAGS, POSTURE_NAMES, 0);
    assert_string_equal(squeezed, forms[POSTURE_TAGS]);
    assert_int_equal(posture_role(parsed), role);
}

TEST(a_posture_names_isolation_egress_credentials_mounts_and_exceptions)
{
    expect_posture("{\"runtime\": \"container\", \"network\": \"airgap\","
                   " \"ports\": [{\"kind\": \"forward\"}]}",
                   LIST("", "container · airgap · no logins · no mounts",
                        "container · airgap · no logins · no mounts"),
                   ROLE_MUTED);
    expect_posture("{\"runtime\": \"virtual-machine\", \"network\": \"allowlist\","
                   " \"credentials\": [\"github\", \"openai\"],"
                   " \"mounts\": [{\"path\": \"/home/agentuser/inbox\"}]}",
                   LIST("vm logins mounts", "vm · allowlist · 2 logins · 1 mount",
                        "own kernel · allowlist · logins: github, openai · mounts: ~/inbox"),
                   ROLE_GOOD);
    expect_posture("{\"runtime\": \"container\", \"network\": \"open\", \"grants\": [\"kvm\"],"
                   " \"ports\": [{\"kind\": \"grant\"}, {\"kind\": \"grant\"}]}",
                   LIST("kvm host-port",
                        "container · open · no logins · no mounts · kvm · host-port",
                        "container · open · no logins · no mounts · kvm · host-port"),
                   ROLE_WARNING);
}

int main(void)
{
    signal(SIGPIPE, SIG_IGN);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_link_gets_no_byte_of_an_earlier_one),
        cmocka_unit_test(an_oversized_frame_ends_the_link_and_is_not_kept),
        cmocka_unit_test(a_guest_that_floods_or_stops_reading_fills_no_memory),
        cmocka_unit_test(the_kernels_last_words_in_this_boot_decide_its_fate),
        cmocka_unit_test(a_console_log_keeps_only_its_end),
        cmocka_unit_test(a_module_comes_after_what_it_needs_and_only_once),
        cmocka_unit_test(qemu_has_its_sandbox_one_accelerator_and_a_network_only_if_asked),
        cmocka_unit_test(a_posture_names_isolation_egress_credentials_mounts_and_exceptions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
