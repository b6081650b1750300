#include "timeline/entry.h"

#include "base/record.h"
#include "base/text.h"
#include "broker/common/journal.h"
#include "broker/egress.h"
#include "lifecycle/disk.h"
#include "review/count.h"
#include "review/git.h"
#include "review/sync.h"
#include "timeline/thin.h"

#include <time.h>

enum { LOOK_SECONDS = 60, SCREEN_BYTES = 8000, MOST_HOSTS = 20, MOST_LOG_LINES = 5000 };

struct new_entry {
    struct branch *branch;
    struct stored_turn stored;
    int turns_of_pane; /* when it was due */
    struct checkpoint checkpoint;
    struct error failure;
    size_t next; /* the index of a repository */
    struct buf output;
    struct work_totals totals;
};

static void set_note(struct new_entry *entry, const char *lead, const char *text)
{
    if (!entry->stored.turn.note)
        entry->stored.turn.note = mem_printf("%s%.200s", lead, text);
}

/* A server that is told to stop finishes a turn's entry first. */
static void name_entry(struct job *job, struct new_entry *entry)
{
    if (entry->stored.turn.kind != TURN_REWIND)
        job_commit(job);
    struct timeline *timeline = timeline_of(entry->branch);
    struct turn *turn = &entry->stored.turn;
    int number = turn->kind == TURN_FINISHED ? turn->number
                 : turn->kind == TURN_START  ? ++timeline->starts
                                             : timeline->rewinds + 1;
    entry->checkpoint.label = turn->kind == TURN_START && number == 1
                                  ? mem_strdup("start")
                                  : mem_printf("%s-%d", turn_kind_names[turn->kind], number);
    entry->checkpoint.machine = checkpoint_new_machine(entry->branch);
    entry->stored.after = mem_strdup(*checkpoint_followed(entry->branch));
}

static void clone_files(struct job *job, struct new_entry *entry)
{
    const struct branch *branch = entry->branch;
    struct clone_request request = {entry->checkpoint.machine, branch->id};
    bool local = branch->engine->can.shares_disk;
    if (entry->stored.turn.kind != TURN_REWIND) {
        job_commit(job);
        timeline_read_budget(branch->core->paths, &request.most, NULL);
        request.most =
            MAX(local ? MIN(request.most, disk_free(branch->core) / 2) : request.most, 1);
    }
    if (request.most && local && disk_is_low(branch->core))
        error_set(job_error(job), NULL, "the disk is low");
    else
        branch->engine->ops->clone(branch->engine, job, &request);
}

SUBROUTINE(clone_files_steps, struct new_entry, .steps = {{NULL, clone_files}});

static void keep_files(struct job *job, struct new_entry *entry)
{
    bool optional = entry->stored.turn.kind != TURN_REWIND;
    clone_files_steps(
        job_child(job, (struct child_job){.failure = optional ? &entry->failure : NULL}), entry);
}

static struct pane *pane_of(const struct new_entry *entry)
{
    return panes_find(panes_of(entry->branch->core), entry->stored.session.pane, NULL);
}

/* A short turn can end before the agent has been asked. */
static void ask_for_conversation(struct job *job, struct new_entry *entry)
{
    if (entry->stored.turn.kind == TURN_FINISHED && pane_of(entry))
        conversation_refresh(job, pane_of(entry));
}

static void keep_conversation(struct job *job UNUSED, struct new_entry *entry)
{
    const struct pane *pane = entry->stored.turn.kind == TURN_FINISHED ? pane_of(entry) : NULL;
    const char *id = pane ? agent_of(pane)->conversation.id : NULL;
    if (agent_is_conversation_id(id) &&
        text_equal(agent_of(pane)->track.name, entry->stored.session.name))
        mem_replace(&entry->stored.session.conversation, id);
}

static void check_files(struct job *job, struct new_entry *entry)
{
    const struct pane *pane = pane_of(entry);
    const struct agent_track *track = pane ? &agent_of(pane)->track : NULL;
    if (entry->failure.message) {
        set_note(entry, "skipped: ", entry->failure.message);
        mem_replace((char **)&entry->checkpoint.machine, NULL);
        checkpoint_trim(job, entry->branch);
    } else if (entry->stored.turn.kind == TURN_FINISHED && track &&
               (track->mid_turn || track->turns != entry->turns_of_pane)) {
        set_note(entry, "", "the next turn had begun");
    }
    error_clear(&entry->failure);
}

/* The work as the last entry that could look at it saw it. The caller frees it. */
static char *find_work_before(const struct new_entry *entry, const struct branch_repo *repo)
{
    const struct checkpoint *before = timeline_entry(entry->branch, entry->stored.after);
    for (size_t steps = 0; before && steps < checkpoints_of(entry->branch)->count; steps++) {
        PARSED(stored_turn, stored, before->turn);
        EACH (each, stored.turn.repos, stored.turn.repo_count)
            if (text_equal(each->path, repo->path))
                return mem_strdup(each->to);
        before = timeline_entry(entry->branch, stored.after);
    }
    return mem_strdup(repo->base);
}

static void ask_for_state(struct job *job, struct new_entry *entry)
{
    const struct branch_repo *repo = &entry->branch->repos[entry->next];
    AUTO_FREE char *state = git_ref(repo, "state");
    git_in_store(job, entry->branch->core, repo,
                 (struct git_call){LIST("rev-parse", "--verify", state)},
                 (struct job_capture){"cannot read the host's copy of the work", &entry->output});
}

static void keep_commits(struct job *job, struct new_entry *entry)
{
    const struct branch_repo *repo = &entry->branch->repos[entry->next];
    struct commit_pair *pair = &entry->totals.compared;
    buf_trim_end(&entry->output);
    commit_pair_free(pair);
    *pair = (struct commit_pair){find_work_before(entry, repo), buf_take(&entry->output)};
    AUTO_FREE char *ref = git_turn_ref(repo, entry->checkpoint.label);
    AUTO_FREE char *commands =
        mem_printf("update %s/from %s\nupdate %s/to %s\n", ref, pair->from, ref, pair->to);
    git_in_store(job, entry->branch->core, repo,
                 (struct git_call){LIST("update-ref", "--stdin"), .input = commands},
                 (struct job_capture){"cannot keep the turn's work"});
    count_list_lines(job, entry->branch->core, repo, *pair, &entry->output);
}

static void add_repo(struct job *job UNUSED, struct new_entry *entry)
{
    struct turn *turn = &entry->stored.turn;
    const struct work_totals *totals = &entry->totals;
    count_add_up_lines(&entry->output, &entry->totals);
    ARRAY_PUSH(turn->repos, turn->repo_count) = turn_repo_copy(&(struct turn_repo){
        entry->branch->repos[entry->next++].path, totals->compared.from, totals->compared.to});
    turn->files = (struct maybe_int)KNOWN(totals->files);
    turn->added = (struct maybe_int)KNOWN(totals->added);
    turn->removed = (struct maybe_int)KNOWN(totals->removed);
}

SUBROUTINE(compare_repo_steps, struct new_entry,
           .steps = {{NULL, ask_for_state}, {NULL, keep_commits}, {NULL, add_repo}});

static void compare_repos(struct job *job, struct new_entry *entry)
{
    for (size_t i = 0; i < entry->branch->repo_count; i++)
        compare_repo_steps(job, entry);
}

static void look(struct job *job, struct new_entry *entry)
{
    sync_branch(job, entry->branch);
}

static void note_left_out(struct job *job UNUSED, struct new_entry *entry)
{
    AUTO_STRV struct strv paths = strv_copy(strv_list(&count_summary(entry->branch)->left_out));
    strv_extend(&paths, strv_list(&count_summary(entry->branch)->large));
    AUTO_FREE char *names = strv_name_some(&paths);
    if (paths.count)
        set_note(entry, "its diff leaves out ", names);
}

SUBROUTINE(look_steps, struct new_entry,
           .steps = {{NULL, look}, {NULL, note_left_out}, {NULL, compare_repos}});

/* A guest that hangs must hold up neither a stop nor the entry. */
static void try_to_look(struct job *job, struct new_entry *entry)
{
    struct job *child =
        job_child(job, (struct child_job){.seconds = LOOK_SECONDS, .failure = &entry->failure});
    job_set_priority(child, entry->branch->id, JOB_INTERRUPTIBLE);
    look_steps(child, entry);
}

static void count_traffic(const struct branch *branch, struct turn *turn)
{
    struct timeline *timeline = timeline_of(branch);
    int64_t tokens = egress_listing(branch)->tokens.value;
    turn->tokens = MAX(tokens - timeline->tokens, 0);
    timeline->tokens = MAX(tokens, timeline->tokens);
    struct journal_query query = {NULL, MOST_LOG_LINES, timeline->log_inode, timeline->log_offset};
    json_auto_t *lines = journal_read(branch->core->paths, branch->id, &query);
    timeline->log_inode = query.inode;
    timeline->log_offset = query.offset;
    EACH_ITEM (json, lines) {
        PARSED(log_entry, line, json);
        if ((text_equal(line.verdict, "allowed") || text_equal(line.verdict, "brokered")) &&
            line.host && turn->hosts.count < MOST_HOSTS && !strv_contains(&turn->hosts, line.host))
            strv_add(&turn->hosts, line.host);
    }
}

static void add_entry(struct job *job, struct new_entry *entry)
{
    struct branch *branch = entry->branch;
    bool rewinds = entry->stored.turn.kind == TURN_REWIND;
    if (entry->failure.message)
        set_note(entry, "its work was not counted: ", entry->failure.message);
    count_traffic(branch, &entry->stored.turn);
    entry->checkpoint.turn = stored_turn_write(&entry->stored);
    job_commit(job);
    mem_replace(checkpoint_followed(branch), entry->checkpoint.label);
    timeline_of(branch)->rewinds += rewinds;
    if (checkpoint_add(job, branch, &entry->checkpoint)) {
        thin_soon(branch);
        core_changed(branch->core);
        return;
    }
    mem_replace(checkpoint_followed(branch), entry->stored.after);
    timeline_of(branch)->rewinds -= rewinds;
}

static void remove_files(struct job *job, struct new_entry *entry)
{
    checkpoint_trim(job, entry->branch);
}

/* The files come first, while the agent is surest to be at rest. */
ROUTINE(new_entry_steps, struct new_entry,
        .steps = {{NULL, name_entry},
                  {"Keeping its files", keep_files},
                  {NULL, check_files},
                  {NULL, ask_for_conversation},
                  {NULL, keep_conversation},
                  {NULL, try_to_look},
                  {NULL, add_entry}},
        .undo = {{NULL, remove_files}},
        .owns = {STRUCT(stored, stored_turn), STRUCT(checkpoint, checkpoint), FIELD(failure),
                 FIELD(output), STRUCT(totals, work_totals)});

/* Its last lines, if it is long. */
static char *copy_screen(const char *screen)
{
    if (!screen || strlen(screen) <= SCREEN_BYTES)
        return mem_strdup(screen);
    const char *start = strchr(screen + strlen(screen) - SCREEN_BYTES, '\n');
    return mem_strdup(start ? start + 1 : NULL);
}

static struct new_entry *begin(struct job *job, struct branch *branch, enum turn_kind kind,
                               const struct agent_session *session, const char *screen)
{
    struct stored_turn stored = {
        {kind, .agent = mem_strdup(session->name), .screen = copy_screen(screen)},
        time(NULL),
        .session = agent_session_copy(session)};
    return new_entry_steps(job, (struct new_entry){branch, stored});
}

void entry_before_rewind(struct job *job, struct branch *branch,
                         const struct agent_session *session, const char *screen)
{
    begin(job, branch, TURN_REWIND, session, screen);
}

/* The ids of a branch's last jobs that add an entry. */
struct queued_entries {
    int jobs[2];
};

static struct queued_entries *queued_of(const struct branch *branch)
{
    static const struct setting in_memory = {.size = sizeof(struct queued_entries)};
    return setting_get(branch, &in_memory);
}

static bool is_queued(const struct branch *branch, size_t age)
{
    return jobs_find(branch->core->jobs, queued_of(branch)->jobs[age]);
}

/* Turns that come faster than entries can be made get none, so that no guest can fill the queue. */
static void queue_entry(struct branch *branch, struct pane *pane, enum turn_kind kind)
{
    struct timeline *timeline = timeline_of(branch);
    struct queued_entries *queued = queued_of(branch);
    timeline->turns += kind == TURN_FINISHED;
    if (is_queued(branch, 1))
        return;
    AUTO_STRUCT(agent_session) session = agents_session(pane);
    session.fresh = kind == TURN_START && (timeline->starts || !timeline->resumed);
    branch_preempt(branch, JOB_BACKGROUND, "the branch is needed");
    struct job *job = branch_job(branch, NULL);
    struct new_entry *entry =
        begin(job, branch, kind, &session, kind == TURN_FINISHED ? agents_screen(pane) : NULL);
    entry->stored.turn.number = kind == TURN_FINISHED ? timeline->turns : 0;
    entry->turns_of_pane = agent_of(pane)->track.turns;
    pane->awaited_job = job_info(job)->id;
    *queued = (struct queued_entries){{pane->awaited_job, queued->jobs[0]}};
}

bool entry_open(struct core *core, struct error *error UNUSED)
{
    EACH (pane, panes_of(core)->items, panes_of(core)->count)
        agent_of(*pane)->turns_noticed = agent_of(*pane)->track.turns;
    return true;
}

void entry_branch_changed(struct branch *branch)
{
    const struct panes *panes = panes_of(branch->core);
    EACH (pane, panes->items, panes->count) {
        if (!text_equal((*pane)->branch_id, branch->id))
            continue;
        struct pane_agent *agent = agent_of(*pane);
        bool finished = agent->track.turns != agent->turns_noticed;
        bool started =
            agent->track.running && !*checkpoint_followed(branch) && !is_queued(branch, 0);
        agent->turns_noticed = agent->track.turns;
        if ((finished || started) && !branch->core->stopping && !timeline_why_off(branch))
            queue_entry(branch, *pane, finished ? TURN_FINISHED : TURN_START);
    }
}
