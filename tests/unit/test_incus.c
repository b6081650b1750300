/* The parts of the Incus engine that need no server. */
#include "unit.h"

#include "base/base64.h"
#include "base/record.h"
#include "engine/incus/address.h"
#include "engine/incus/facts.h"
#include "engine/incus/sftp_walk.h"
#include "engine/incus/shape.h"
#include "engine/incus/ssh_config.h"
#include "engine/incus/upgrade.h"

static json_t *json(const char *text)
{
    AUTO_FREE char *copy = mem_strdup(text);
    for (char *quote; (quote = strchr(copy, '\''));)
        *quote = '"';
    json_t *value = json_loads(copy, 0, NULL);
    assert_non_null(value);
    return value;
}

static void base64_gives_the_standards_examples(void **state UNUSED)
{
    static const char *const encoded[] = {"",         "Zg==",     "Zm8=",    "Zm9v",
                                          "Zm9vYg==", "Zm9vYmE=", "Zm9vYmFy"};
    for (size_t length = 0; length < COUNT(encoded); length++) {
        AUTO_BUF struct buf text = {0};
        AUTO_BUF struct buf bytes = {0};
        base64_encode("foobar", length, &text);
        assert_string_equal(buf_text(&text), encoded[length]);
        assert_true(base64_decode(buf_text(&text), text.length, &bytes));
        assert_int_equal(bytes.length, length);
        assert_memory_equal(buf_text(&bytes), "foobar", length);
    }
    AUTO_BUF struct buf bytes = {0};
    assert_false(base64_decode("Zg\0=", 4, &bytes));
}

static void an_address_has_a_user_a_host_a_port_and_a_socket(void **state UNUSED)
{
    AUTO_STRUCT(address) ssh = {0};
    assert_true(address_parse("ssh://me@corp@[2001:db8::1]:2222/run/incus.sock", &ssh, NULL));
    assert_string_equal(ssh.user, "me@corp");
    assert_string_equal(ssh.host, "2001:db8::1");
    assert_int_equal(ssh.port, 2222);
    assert_string_equal(ssh.path, "/run/incus.sock");
    AUTO_STRUCT(address) https = {0};
    assert_true(address_parse("https://big.example.test/", &https, NULL));
    assert_true(https.kind == ADDRESS_HTTPS && !https.port && !https.path);
    for (const char *const *bad = LIST("", "http://x", "https://", "https://x/1.0", "https://u@x",
                                       "https://::1", "ssh://-oProxyCommand=x", "ssh://x:99999",
                                       "ssh://[::1", "ssh://@x", "unix:relative", "ssh://a b");
         *bad; bad++) {
        AUTO_STRUCT(address) address = {0};
        assert_false(address_parse(*bad, &address, NULL));
    }
}

static void the_first_value_in_a_matching_block_wins(void **state UNUSED)
{
    struct ssh_config config = {.user = mem_strdup("given")};
    assert_true(ssh_config_parse(&config, "config",
                                 "\xef\xbb\xbfHost *.lan !big.lan\r\n Port 1\r\n"
                                 "Match exec true\n Port 2\n"
                                 "HOST other BIG.*\n\thostname = \"real.example.test\" # why\n"
                                 "  User ignored\n  IdentityFile '/a b'\n"
                                 "Match host real.*,x\n Port=3\n"
                                 "Host *\n Port 4\n IdentityFile /c\n ProxyJump none",
                                 "big.lan", NULL, NULL));
    assert_string_equal(config.host_name, "real.example.test");
    assert_string_equal(config.user, "given");
    assert_int_equal(config.port, 3);
    AUTO_FREE char *identities = strv_join(&config.identities, "|");
    assert_string_equal(identities, "/a b|/c");
    assert_string_equal(config.proxy, "none");
    ssh_config_free(&config);

    AUTO_ERROR struct error error = {0};
    config = (struct ssh_config){0};
    assert_false(ssh_config_parse(&config, "config", "\nPort ssh\n", "x", NULL, &error));
    assert_string_equal(error.message, "config:2: \"ssh\" is not a port");
}

static void a_copy_on_write_pool_comes_before_the_default_one(void **state UNUSED)
{
    json_auto_t *devices = json("[{'type': 'disk', 'path': '/', 'pool': 'usual'}]");
    json_auto_t *pools = json("[{'name': 'new', 'driver': 'zfs', 'status': 'Pending'},"
                              " {'name': 'thick', 'driver': 'lvm', 'status': 'Created',"
                              "  'config': {'lvm.use_thinpool': 'false'}},"
                              " {'name': 'usual', 'driver': 'dir', 'status': 'Created'},"
                              " {'name': 'thin', 'driver': 'lvm', 'status': 'Created'}]");
    json_auto_t *facts = json_object();
    facts_choose_pool(facts, pools, devices, NULL);
    assert_string_equal(record_text(facts, "pool"), "thin");
    assert_true(facts_check_pool(facts, "far", "thin", NULL));
    assert_false(facts_check_pool(facts, "far", "thick", NULL));
    json_array_remove(pools, 3);
    facts_choose_pool(facts, pools, devices, NULL);
    assert_string_equal(record_text(facts, "pool"), "usual");
}

static void a_shape_overrides_all_that_another_set_and_keeps_the_users_keys(void **state UNUSED)
{
    json_auto_t *nic = json("{'type': 'nic', 'network': 'lan'}");
    json_auto_t *rich = shape_make(&(struct machine_config){"1", "rich", true, {500, 1 << 30, 99}},
                                   "owner", "pool", nic);
    json_auto_t *plain = shape_make(&(struct machine_config){"2", "plain"}, "owner", "pool", nic);
    const json_t *config = json_object_get(rich, "config");
    assert_string_equal(record_text(config, "limits.cpu.allowance"), "50ms/100ms");
    assert_string_equal(record_text(config, "limits.memory"), "1024MiB");
    assert_string_not_equal(shape_hash(rich), shape_hash(plain));

    json_object_set_new(json_object_get(rich, "config"), "user.note", json_string("mine"));
    json_auto_t *applied = shape_apply(plain, rich);
    assert_string_equal(record_text(json_object_get(applied, "config"), "user.note"), "mine");
    json_object_del(json_object_get(applied, "config"), "user.note");
    assert_true(json_equal(applied, plain));
    const json_t *device = json_object_get(json_object_get(plain, "devices"), "eth0");
    assert_string_equal(record_text(device, "type"), "none");
}

static void a_refused_upgrade_gives_incuss_reason_as_text(void **state UNUSED)
{
    static const char agreed[] = "HTTP/1.1 101 Switching Protocols\r\nA: b\r\n\r\nrest";
    static const char refused[] = "HTTP/1.1 403 Forbidden\r\n\r\n{\"error\": \"no\\u001b[2J\"}\n";
    assert_int_equal(upgrade_parse(agreed, strlen(agreed), NULL), strlen(agreed) - 4);
    assert_int_equal(upgrade_parse(agreed, strlen(agreed) - 5, NULL), 0);
    AUTO_ERROR struct error error = {0};
    assert_int_equal(upgrade_parse(refused, strlen(refused), &error), -1);
    assert_string_equal(error.message, "no^[[2J");
}

static void a_folder_sorts_just_before_what_is_in_it(void **state UNUSED)
{
    assert_true(sftp_walk_compare_paths("/a", "/a/b") < 0);
    assert_true(sftp_walk_compare_paths("/a/z", "/a-b") < 0);
    assert_true(sftp_walk_compare_paths("/a/z", "/a\x01") < 0);
    assert_true(sftp_walk_compare_paths("/a\xff", "/ab") > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(base64_gives_the_standards_examples),
        cmocka_unit_test(an_address_has_a_user_a_host_a_port_and_a_socket),
        cmocka_unit_test(the_first_value_in_a_matching_block_wins),
        cmocka_unit_test(a_copy_on_write_pool_comes_before_the_default_one),
        cmocka_unit_test(a_shape_overrides_all_that_another_set_and_keeps_the_users_keys),
        cmocka_unit_test(a_refused_upgrade_gives_incuss_reason_as_text),
        cmocka_unit_test(a_folder_sorts_just_before_what_is_in_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
