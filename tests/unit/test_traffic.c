/* What the broker and the helper read from a connection, however it is cut into pieces. */
#include "unit.h"

#include "broker/http/greeting.h"
#include "broker/http/http.h"
#include "broker/http/scan.h"
#include "guest/dns.h"

#include <openssl/ssl.h>

static void make_hello(const char *name, struct buf *out)
{
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    SSL *ssl = SSL_new(context);
    SSL_set_bio(ssl, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    SSL_set_tlsext_host_name(ssl, name);
    SSL_connect(ssl);
    buf_commit(out, BIO_read(SSL_get_wbio(ssl), buf_reserve(out, 8192), 8192));
    SSL_free(ssl);
    SSL_CTX_free(context);
}

TEST(the_server_name_is_found_also_in_one_byte_records)
{
    AUTO_BUF struct buf hello = {0};
    AUTO_BUF struct buf split = {0};
    make_hello("a.test", &hello);
    for (size_t i = 5; i < hello.length; i++)
        buf_add(&split, (char[]){22, 3, 1, 0, 1, hello.data[i]}, 6);
    const struct buf *forms[] = {&hello, &split};
    for (size_t i = 0; i < COUNT(forms); i++) {
        AUTO_BUF struct buf name = {0};
        for (size_t length = 0; length < forms[i]->length; length++)
            assert_int_equal(greeting_read(forms[i]->data, length, &name), GREETING_PARTIAL);
        assert_int_equal(greeting_read(forms[i]->data, forms[i]->length, &name), GREETING_TLS);
        assert_string_equal(buf_text(&name), "a.test");
    }
}

TEST(a_server_name_with_a_nul_is_broken)
{
    AUTO_BUF struct buf hello = {0};
    AUTO_BUF struct buf name = {0};
    make_hello("a.test_evil", &hello);
    *(char *)memmem(hello.data, hello.length, "_evil", 5) = '\0';
    assert_int_equal(greeting_read(hello.data, hello.length, &name), GREETING_BROKEN);
}

TEST(http_is_told_from_other_text)
{
    static const struct {
        const char *text;
        enum greeting greeting;
    } cases[] = {{"\r\nGET / HTTP/1.1\r\n", GREETING_HTTP},
                 {"GET / HT", GREETING_PARTIAL},
                 {"GET key\r\n", GREETING_OTHER},
                 {"PING", GREETING_OTHER},
                 {"SSH-2.0-x\r\n", GREETING_OTHER}};
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_int_equal(greeting_read(cases[i].text, strlen(cases[i].text), NULL),
                         cases[i].greeting);
}

TEST(a_message_ends_where_the_next_begins)
{
    static const char first[] =
        "POST /a HTTP/1.1\r\nEmpty:\r\nHost: a \r\nTransfer-Encoding: chunked\r\n"
        "\r\n2;x=y\r\nhi\r\n0\r\nTrailer: t\r\n\r\n";
    AUTO_FREE char *text = mem_printf("%sGET /b HTTP/1.1\r\n\r\n", first);
    struct http_message message = {0};
    for (size_t step = 1; step <= strlen(text); step++) {
        http_begin(&message, HTTP_REQUEST);
        size_t used = 0;
        while (!message.complete && !message.fault)
            used += http_read(&message, text + used, MIN(step, strlen(text) - used));
        assert_int_equal(used, strlen(first));
        assert_int_equal(message.header_count, 3);
        assert_string_equal(http_header(&message, "host"), "a");
        assert_string_equal(buf_text(&message.body), "hi");
    }
    http_free(&message);
}

TEST(a_secret_is_masked_and_tokens_are_counted_across_any_cut)
{
    static const char text[] =
        "secsecret {\"input_tokens\":7777,\"usage\": {\"a\":{},\"input_tokens\": 120,"
        "\"output_tokens\":1},\"output_tokens\":8888,\"text\":\"\\\"usage\\\":{\\\"output_"
        "tokens\\\":99}\"}"
        "{\"usage\":null}{\"usageMetadata\":{\"candidatesTokenCount\":30}} secre";
    for (size_t cut = 0; cut < sizeof text; cut++) {
        struct scan scan = {.counting = true};
        AUTO_BUF struct buf first = {0};
        AUTO_BUF struct buf second = {0};
        scan_add_secret(&scan, "secret");
        buf_add(&first, text, cut);
        buf_add_text(&second, text + cut);
        scan_body(&scan, &first, false);
        scan_body(&scan, &second, true);
        buf_add(&first, second.data, second.length);
        assert_memory_equal(first.data, "sec******", 9);
        assert_string_equal(first.data + 9, text + 9);
        assert_int_equal(scan_take_tokens(&scan), 150);
        scan_free(&scan);
    }
}

TEST(each_name_has_an_address_that_stands_for_it)
{
    static const uint8_t query[] = "id\1\0\0\1\0\0\0\0\0\0\1A\4test\0\0\1\0\1";
    AUTO_FREE struct dns_table *table = mem_alloc(sizeof *table);
    AUTO_BUF struct buf reply = {0};
    assert_true(dns_answer(table, query, sizeof query - 1, &reply));
    const uint8_t *last = (const uint8_t *)reply.data + reply.length - 4;
    uint32_t address = (uint32_t)last[0] << 24 | last[1] << 16 | last[2] << 8 | last[3];
    assert_string_equal(dns_name(table, address), "a.test");
    /* These two have the same hash. */
    assert_int_not_equal(dns_address(table, "ar"), dns_address(table, "c0"));
    assert_false(dns_answer(table, (const uint8_t *)reply.data, reply.length, &reply));
    for (size_t i = 0; i < DNS_NAMES; i++)
        free(table->names[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_server_name_is_found_also_in_one_byte_records),
        cmocka_unit_test(a_server_name_with_a_nul_is_broken),
        cmocka_unit_test(http_is_told_from_other_text),
        cmocka_unit_test(a_message_ends_where_the_next_begins),
        cmocka_unit_test(a_secret_is_masked_and_tokens_are_counted_across_any_cut),
        cmocka_unit_test(each_name_has_an_address_that_stands_for_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
