/* The log of events, as readers of any speed see it. */
#include "tests/unit/unit.h"

#include "base/file.h"
#include "base/record.h"
#include "control/event_log.h"

#include <unistd.h>

enum { PADDING = 100000, EACH_FILE = EVENT_LOG_LIMIT / PADDING + 1 };

struct rig {
    struct paths paths;
    struct event_reader reader;
    json_int_t written;
};

static void rig_free(struct rig *rig)
{
    event_reader_free(&rig->reader);
    file_remove_tree(rig->paths.state, NULL);
    free(rig->paths.state);
}

#define RIG                                                                \
    __attribute__((cleanup(rig_free))) struct rig rig = {                  \
        .paths.state = mkdtemp(mem_strdup("/tmp/coppice-events-XXXXXX"))}; \
    rig.reader = event_reader_after(&rig.paths, 0)

static void add(struct rig *rig, int count)
{
    AUTO_FREE char *padding = mem_printf("%*s", PADDING, "");
    while (count--)
        event_log_append(&rig->paths, json_pack("{sI ss}", "seq", ++rig->written, "pad", padding));
}

/* Reads all that there is, and returns how many events were reported lost. */
static int64_t drain(struct rig *rig)
{
    for (int64_t lost = 0, seq = rig->reader.seq;;) {
        json_auto_t *event = event_reader_next(&rig->reader);
        if (!event) {
            assert_int_equal(seq, rig->written);
            return lost;
        }
        lost += record_int(event, "count");
        seq += MAX(record_int(event, "count"), 1);
        assert_int_equal(record_int(event, "seq"), seq);
    }
}

TEST(a_reader_gets_each_event_once_however_the_files_change_places)
{
    RIG;
    for (int batch = 0; batch <= EACH_FILE; batch += 7) {
        add(&rig, batch);
        assert_int_equal(drain(&rig), 0);
    }
    assert_int_equal(event_log_last(&rig.paths), rig.written);
}

TEST(one_that_falls_far_behind_is_told_how_many_it_has_lost)
{
    RIG;
    add(&rig, 1);
    drain(&rig);
    add(&rig, 4 * EACH_FILE - 1);
    assert_int_equal(drain(&rig), EACH_FILE);
}

TEST(a_line_that_was_cut_short_costs_only_itself)
{
    RIG;
    AUTO_FREE char *path = mem_printf("%s/events.log", rig.paths.state);
    add(&rig, 2);
    assert_int_equal(truncate(path, PADDING + PADDING / 2), 0);
    assert_int_equal(event_log_last(&rig.paths), 1);
    add(&rig, 1);
    assert_int_equal(drain(&rig), 1);
}

TEST(a_log_that_was_deleted_is_followed_from_its_new_start)
{
    RIG;
    AUTO_FREE char *path = mem_printf("%s/events.log", rig.paths.state);
    add(&rig, 3);
    drain(&rig);
    unlink(path);
    rig.written = 0;
    add(&rig, 1);
    json_auto_t *event = event_reader_next(&rig.reader);
    assert_int_equal(record_int(event, "seq"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reader_gets_each_event_once_however_the_files_change_places),
        cmocka_unit_test(one_that_falls_far_behind_is_told_how_many_it_has_lost),
        cmocka_unit_test(a_line_that_was_cut_short_costs_only_itself),
        cmocka_unit_test(a_log_that_was_deleted_is_followed_from_its_new_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
