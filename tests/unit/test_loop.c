#include "unit.h"

#include "base/loop.h"

static void take_a_while(uv_work_t *request UNUSED)
{
    uv_sleep(100);
}

static void drop_timer(uv_work_t *request, int status UNUSED)
{
    loop_drop(request->data);
    request->data = NULL;
}

/* A thread writes to its loop when it finishes, so the loop must outlive it. */
TEST(closing_a_loop_waits_for_its_threads)
{
    static uv_loop_t loop;
    static uv_work_t request;
    uv_loop_init(&loop);
    request.data = loop_timer(&loop, NULL);
    uv_queue_work(&loop, &request, take_a_while, drop_timer);
    loop_close(&loop);
    assert_null(request.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(closing_a_loop_waits_for_its_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
