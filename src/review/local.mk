libcoppice_a_SOURCES += \
	src/engine/lxc/compare.c src/engine/lxc/compare.h \
	src/review/accept.c src/review/accept.h \
	src/review/adopt.c src/review/adopt.h \
	src/review/archive.c src/review/archive.h \
	src/review/attempt.c src/review/attempt.h \
	src/review/checkout.c src/review/checkout.h \
	src/review/copy.c src/review/copy.h \
	src/review/count.c src/review/count.h \
	src/review/diff.c src/review/diff.h \
	src/review/fetch.c src/review/fetch.h \
	src/review/git.c src/review/git.h \
	src/review/patch.c src/review/patch.h \
	src/review/push.c src/review/push.h \
	src/review/receive.c src/review/receive.h \
	src/review/remote.c src/review/remote.h \
	src/review/risk.c src/review/risk.h \
	src/review/sync.c src/review/sync.h \
	src/review/system.c src/review/system.h \
	src/review/visit.c src/review/visit.h \
	src/review/watch.c src/review/watch.h \
	src/review/work.c src/review/work.h \
	src/server/checkpoint.c src/server/checkpoint.h \
	src/server/destroy.c src/server/destroy.h \
	src/server/offshoot.c src/server/offshoot.h \
	src/server/op_branch.c \
	src/server/op_review.c \
	src/server/rename.c src/server/rename.h \
	ui/review/accept.c \
	ui/review/comments.c \
	ui/review/document.c ui/review/document.h \
	ui/review/draw.c \
	ui/review/draw_rows.c \
	ui/review/load.c \
	ui/review/question.c ui/review/question.h \
	ui/review/review.c ui/review/review.h \
	ui/review/words.c ui/review/words.h

coppice_SOURCES += \
	src/cli/cmd_accept.c \
	src/cli/cmd_checkpoint.c \
	src/cli/cmd_cp.c \
	src/cli/cmd_destroy.c \
	src/cli/cmd_diff.c \
	src/cli/cmd_fetch.c \
	src/cli/cmd_list.c \
	src/cli/cmd_pause.c \
	src/cli/cmd_push.c \
	src/cli/cmd_rename.c \
	src/cli/cmd_restart.c \
	src/cli/cmd_resume.c \
	src/cli/cmd_rollback.c \
	src/cli/git_remote.c \
	src/cli/group_branch.c \
	src/cli/group_review.c \
	src/cli/unfetched.c src/cli/unfetched.h

ASSETS += \
	src/review/accept.sh \
	src/review/checkout.sh \
	src/review/checkouts.sh \
	src/review/copy.sh \
	src/review/push.sh \
	src/review/risks.yaml \
	src/review/snapshot.sh \
	src/review/strays.sh

check_PROGRAMS += tests/unit/test_review
