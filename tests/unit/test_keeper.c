/* The keeper, with the test in the place of a broker that asks for more than it should. */
#include "unit.h"

#include "base/file.h"
#include "base/loop.h"
#include "base/record.h"
#include "base/sock.h"
#include "base/text.h"
#include "broker/accounts/account.h"
#include "broker/keeper/authority.h"
#include "broker/keeper/keeper.h"
#include "link/frame.h"

#include <netinet/in.h>
#include <unistd.h>

struct scene {
    struct keeper keeper;
    struct keeper_branch branch;
    char *home;
    int calls, news;
    int site; /* to which config.yaml sends every name that the tests use */
    int fd;   /* that came with the last answer */
};

/* The next message on `socket`, or NULL if the keeper has stopped instead. */
static json_t *await(struct scene *scene, int socket)
{
    AUTO_BUF struct buf in = {0};
    json_t *message = NULL;
    file_close(&scene->fd);
    while (!keeper_receive(in.data, in.length, &(enum keeper_message){0}, &message)) {
        uv_run(&scene->keeper.loop, UV_RUN_NOWAIT);
        if (scene->keeper.distrusts)
            return NULL;
        int fds[SOCK_MAX_FDS];
        size_t count = 0;
        ssize_t got = sock_receive(socket, buf_reserve(&in, 4096), 4096, fds, &count);
        buf_commit(&in, MAX(got, 0));
        scene->fd = count ? fds[0] : scene->fd;
    }
    return message;
}

static json_t *ask(struct scene *scene, enum keeper_message type, struct keeper_request request)
{
    int socket = type == KEEPER_DIAL ? scene->news : scene->calls;
    assert_true(keeper_write(socket, type, keeper_request_write(&request)));
    return await(scene, socket);
}

static void add_account(struct scene *scene, const char *name, const char *token)
{
    json_auto_t *facts = json_object(), *values = json_pack("{ss}", "token", token);
    assert_true(account_change(&scene->keeper.paths,
                               &(struct account_change){"example", name, facts, values}, NULL));
}

static void write_files(struct scene *scene)
{
    const struct paths *paths = &scene->keeper.paths;
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    scene->site = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    assert_int_equal(bind(scene->site, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(listen(scene->site, 8), 0);
    getsockname(scene->site, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    int port = ntohs(address.sin_port);
    AUTO_FREE char *path = mem_printf("%s/config.yaml", paths->config);
    AUTO_FREE char *text = mem_printf("broker: {proxy: none, extra-ca: [both.pem], resolve: "
                                      "{listed.test: '127.0.0.1:%d', other.test: '127.0.0.1:%d'}}",
                                      port, port);
    AUTO_BUF struct buf both = {0};
    AUTO_BUF struct buf hash = {0};
    AUTO_FREE char *key_path = mem_printf("%s/broker/ca.key", paths->data);
    AUTO_FREE char *both_path = mem_printf("%s/both.pem", paths->config);
    assert_true(file_make_dirs(paths->config, 0700, NULL) &&
                file_put(path, text, strlen(text), 0600, NULL) &&
                authority_describe(paths, &both, &hash, NULL) &&
                file_read(key_path, 4096, &both, NULL) &&
                file_put(both_path, both.data, both.length, 0600, NULL));
    add_account(scene, "mine", "made-up-1");
    add_account(scene, "other", "made-up-2");
}

static int set_up(void **state)
{
    struct scene *scene = *state = mem_alloc(sizeof *scene);
    struct keeper *keeper = &scene->keeper;
    scene->home = mkdtemp(mem_strdup("/tmp/coppice-keeper-XXXXXX"));
    scene->fd = -1;
    setenv("COPPICE_HOME", scene->home, 1);
    setenv("SSL_CERT_FILE", "/dev/null", 1);
    assert_true(paths_init(&keeper->paths, NULL));
    write_files(scene);
    json_auto_t *policy =
        json_pack("{ss sb s[s] s[{ss ss}]}", "branch", "id", "listing", true, "allow",
                  "listed.test", "services", "name", "example", "account", "mine");
    policy_load(&scene->branch.policy, policy);
    keeper->branches = &scene->branch;
    keeper->branch_count = 1;
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    uv_loop_init(&keeper->loop);
    keeper_requests_open(keeper, ends[0]);
    scene->calls = ends[1];
    json_decref(ask(scene, KEEPER_HELLO, (struct keeper_request){0}));
    scene->news = file_take(&scene->fd);
    json_decref(ask(scene, KEEPER_SETTINGS, (struct keeper_request){0}));
    assert_true(keeper->valid_settings);
    return 0;
}

static int tear_down(void **state)
{
    AUTO_FREE struct scene *scene = *state;
    keeper_requests_close(&scene->keeper);
    loop_close(&scene->keeper.loop);
    policy_free(&scene->branch.policy);
    settings_free(&scene->keeper.settings);
    paths_free(&scene->keeper.paths);
    file_remove_tree(scene->home, NULL);
    free(scene->home);
    close(scene->calls);
    close(scene->news);
    close(scene->site);
    file_close(&scene->fd);
    return 0;
}

static bool connects(struct scene *scene, const char *branch, const char *host, int port)
{
    json_decref(ask(scene, KEEPER_DIAL,
                    (struct keeper_request){.branch = branch, .host = host, .port = port}));
    AUTO_FD int accepted = accept(scene->site, NULL, NULL);
    assert_int_equal(accepted >= 0, scene->fd >= 0);
    return accepted >= 0;
}

TEST(it_connects_only_where_the_branchs_policy_allows)
{
    assert_true(connects(*state, "id", "listed.test", 443));
    assert_false(connects(*state, "id", "other.test", 443));
    assert_false(connects(*state, "id", "listed.test", 22));
    assert_false(connects(*state, "id", "listed.test", 443 + 65536));
    assert_false(connects(*state, "id", NULL, 443));
    assert_false(connects(*state, "another", "listed.test", 443));
    assert_false(connects(*state, NULL, "listed.test", 443));
}

static char *fetch(struct scene *scene, const char *account)
{
    json_auto_t *service = json_pack("{ss ss}", "name", "example", "account", account);
    json_auto_t *answer =
        ask(scene, KEEPER_FETCH, (struct keeper_request){.branch = "id", .service = service});
    return json_dumps(answer, 0);
}

TEST(it_gives_out_only_the_accounts_that_a_policy_names)
{
    AUTO_FREE char *mine = fetch(*state, "mine"), *other = fetch(*state, "other");
    assert_non_null(strstr(mine, "made-up-1"));
    assert_null(strstr(other, "made-up"));
}

TEST(it_opens_no_file_but_a_branchs_log)
{
    struct scene *scene = *state;
    EACH_OF (branch, "../server", "another", "id") {
        json_decref(ask(scene, KEEPER_JOURNAL, (struct keeper_request){.branch = *branch}));
        assert_int_equal(scene->fd >= 0, text_equal(*branch, "id"));
    }
    assert_int_equal(read(scene->fd, &(char){0}, 1), -1);
}

TEST(it_signs_only_a_plain_name_and_shows_no_key_among_the_roots)
{
    EACH_OF (host, "a.test,DNS:b.test", "*.test", "a.test") {
        json_auto_t *leaf = ask(*state, KEEPER_LEAF, (struct keeper_request){.host = *host});
        assert_int_equal(*record_text(leaf, "pem") != 0, text_equal(*host, "a.test"));
    }
    json_auto_t *roots = ask(*state, KEEPER_ROOTS, (struct keeper_request){0});
    assert_non_null(strstr(record_text(roots, "pem"), "BEGIN CERTIFICATE"));
    assert_null(strstr(record_text(roots, "pem"), "PRIVATE KEY"));
}

TEST(a_second_hello_ends_it)
{
    assert_null(ask(*state, KEEPER_HELLO, (struct keeper_request){0}));
}

TEST(what_is_no_request_ends_it)
{
    struct scene *scene = *state;
    assert_true(keeper_write(scene->news, KEEPER_DIAL, json_array()));
    assert_null(await(scene, scene->news));
}

TEST(an_oversized_request_ends_it_before_it_is_read)
{
    struct scene *scene = *state;
    const char header[FRAME_HEADER] = {0, 0, 0, 0, 1, 0, 0x10, KEEPER_FETCH};
    assert_true(file_write_fd(scene->calls, header, sizeof header));
    assert_null(await(scene, scene->calls));
}

TEST(answers_that_are_never_read_do_not_pile_up)
{
    struct scene *scene = *state;
    while (!scene->keeper.distrusts) {
        assert_true(keeper_write(scene->calls, KEEPER_ROOTS, json_object()));
        uv_run(&scene->keeper.loop, UV_RUN_NOWAIT);
        assert_true(wire_backlog(scene->keeper.calls) < 4096);
    }
}

int main(void)
{
#define WITH_KEEPER(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        WITH_KEEPER(it_connects_only_where_the_branchs_policy_allows),
        WITH_KEEPER(it_gives_out_only_the_accounts_that_a_policy_names),
        WITH_KEEPER(it_opens_no_file_but_a_branchs_log),
        WITH_KEEPER(it_signs_only_a_plain_name_and_shows_no_key_among_the_roots),
        WITH_KEEPER(a_second_hello_ends_it),
        WITH_KEEPER(what_is_no_request_ends_it),
        WITH_KEEPER(an_oversized_request_ends_it_before_it_is_read),
        WITH_KEEPER(answers_that_are_never_read_do_not_pile_up),
    };
    alarm(120);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
