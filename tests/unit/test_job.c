/* Each step appends a letter to a trace, so a test reads as the order in which things ran. */
#include "unit.h"

#include "base/job.h"
#include "base/loop.h"
#include "base/strv.h"

struct rig {
    uv_loop_t loop;
    struct jobs *jobs;
    struct buf trace;
};

/*
 * Lower case is a plain step. F fails, N calls "nF", C commits, and R returns from the step before
 * it. S, T and W run a program that sleeps, succeeds or fails.
 */
struct script {
    struct rig *rig;
    const char *next;
    char name;
};

static void call_script(struct job *job, struct rig *rig, char name, const char *letters);

static void run_letter(struct job *job, struct script *script)
{
    char letter = *script->next++;
    buf_add_char(&script->rig->trace, letter);
    if (letter == 'F')
        error_set(job_error(job), NULL, "it broke");
    else if (letter == 'N')
        call_script(job, script->rig, '2', "nF");
    else if (letter == 'S')
        job_spawn(job, &(struct proc_spec){LIST("sleep", "1000")}, (struct job_capture){"sleep"});
    else if (letter == 'W')
        job_spawn(job, &(struct proc_spec){LIST("sh", "-c", "echo oops >&2; exit 3")},
                  (struct job_capture){"sh failed"});
    else if (letter == 'T')
        job_spawn(job, &(struct proc_spec){LIST("true")}, (struct job_capture){"true"});
    else if (letter == 'C')
        job_commit(job);
    if (*script->next == 'R')
        job_return(job);
    else if (*script->next)
        job_repeat(job);
}

static void undo(struct job *job UNUSED, struct script *script)
{
    buf_printf(&script->rig->trace, "<%c", script->name);
}

static void finally(struct job *job UNUSED, struct script *script)
{
    buf_printf(&script->rig->trace, ".%c", script->name);
}

ROUTINE(call_script_steps, struct script, .steps = {{NULL, run_letter}}, .undo = {{NULL, undo}},
        .finally = {{NULL, finally}});

static void call_script(struct job *job, struct rig *rig, char name, const char *letters)
{
    call_script_steps(job, (struct script){rig, letters, name});
}

static struct job *start(struct rig *rig, const char *queue, char name, const char *letters)
{
    struct job *job = job_new(rig->jobs, queue, NULL, "test");
    call_script(job, rig, name, letters);
    return job;
}

static void run_until(struct rig *rig, const char *letter)
{
    while (!strstr(buf_text(&rig->trace), letter))
        uv_run(&rig->loop, UV_RUN_NOWAIT);
}

static void assert_trace(struct rig *rig, const char *expected)
{
    uv_run(&rig->loop, UV_RUN_DEFAULT);
    assert_string_equal(buf_text(&rig->trace), expected);
}

static void on_changed(void *user UNUSED, struct job *job UNUSED)
{
}

static void on_logged(void *user UNUSED, struct job *job UNUSED, const char *line UNUSED)
{
}

static int set_up(void **state)
{
    static const struct jobs_events events = {on_changed, on_logged};
    struct rig *rig = *state = mem_alloc(sizeof *rig);
    uv_loop_init(&rig->loop);
    rig->jobs = jobs_new(&rig->loop, &events, NULL);
    return 0;
}

static int tear_down(void **state)
{
    AUTO_FREE struct rig *rig = *state;
    jobs_free(rig->jobs);
    buf_free(&rig->trace);
    loop_close(&rig->loop);
    return 0;
}

TEST(a_failure_undoes_each_routine_from_the_inside_out)
{
    const struct job *job = start(*state, NULL, '1', "aNb");
    assert_trace(*state, "aNnF<2.2<1.1");
    assert_int_equal(job_info(job)->status, JOB_FAILED);
    assert_string_equal(job_info(job)->error.message, "it broke");
}

TEST(a_routine_that_returns_early_can_still_fail)
{
    start(*state, "q", '1', "aRb");
    start(*state, "q", '2', "FRb");
    assert_trace(*state, "a.1F<2.2");
}

TEST(jobs_of_one_queue_take_turns)
{
    start(*state, "q", '1', "aTb");
    start(*state, "q", '2', "c");
    start(*state, NULL, '3', "d");
    assert_trace(*state, "aTd.3b.1c.2");
}

TEST(cancelling_ends_the_program_and_undoes_and_a_queued_job_never_runs)
{
    const struct job *job = start(*state, "q", '1', "Sb");
    start(*state, "q", '2', "c");
    run_until(*state, "S");
    jobs_cancel(((struct rig *)*state)->jobs, "q", NULL, "enough");
    assert_trace(*state, "S<1.1");
    assert_int_equal(job_info(job)->status, JOB_CANCELLED);
    assert_string_equal(job_info(job)->error.message, "enough");
}

TEST(a_committed_job_cannot_be_cancelled)
{
    struct job *job = start(*state, NULL, '1', "CTb");
    run_until(*state, "C");
    job_cancel(job, "too late");
    assert_trace(*state, "CTb.1");
    assert_int_equal(job_info(job)->status, JOB_DONE);
}

TEST(a_program_that_fails_is_quoted)
{
    const struct job *job = start(*state, NULL, '1', "Wb");
    assert_trace(*state, "W<1.1");
    assert_string_equal(job_info(job)->error.message, "sh failed: oops");
}

TEST(the_log_is_safe_and_bounded)
{
    struct job *job = start(*state, NULL, '1', "a");
    for (int i = 0; i < 100000; i++)
        job_log(job, "0123456789\033[2J\n", 15);
    assert_true(job_info(job)->log.length < 300000);
    assert_memory_equal(job_info(job)->log.data, "0123456789^[[2J\n", 16);
    assert_trace(*state, "a.1");
}

#define JOB_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        JOB_TEST(a_failure_undoes_each_routine_from_the_inside_out),
        JOB_TEST(a_routine_that_returns_early_can_still_fail),
        JOB_TEST(jobs_of_one_queue_take_turns),
        JOB_TEST(cancelling_ends_the_program_and_undoes_and_a_queued_job_never_runs),
        JOB_TEST(a_committed_job_cannot_be_cancelled),
        JOB_TEST(a_program_that_fails_is_quoted),
        JOB_TEST(the_log_is_safe_and_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
