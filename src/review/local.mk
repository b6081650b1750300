libcoppice_a_SOURCES += \
	src/review/checkout.c src/review/checkout.h \
	src/review/git.c src/review/git.h \
	src/review/patch.c src/review/patch.h \
	src/review/remote.c src/review/remote.h \
	src/review/review.c src/review/review.h \
	src/review/sync.c src/review/sync.h \
	src/server/destroy.c src/server/destroy.h \
	src/server/op_branch.c \
	src/server/op_review.c

coppice_SOURCES += \
	src/cli/cmd_destroy.c \
	src/cli/cmd_diff.c \
	src/cli/cmd_fetch.c \
	src/cli/cmd_list.c \
	src/cli/git_remote.c \
	src/cli/group_branch.c \
	src/cli/group_review.c

ASSETS += src/review/checkout.sh src/review/snapshot.sh
