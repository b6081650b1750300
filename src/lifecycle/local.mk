libcoppice_a_SOURCES += \
	src/lifecycle/checkpoint.c src/lifecycle/checkpoint.h \
	src/lifecycle/clean.c src/lifecycle/clean.h \
	src/lifecycle/copy.c src/lifecycle/copy.h \
	src/lifecycle/create.c src/lifecycle/create.h \
	src/lifecycle/destroy.c src/lifecycle/destroy.h \
	src/lifecycle/discard.c src/lifecycle/discard.h \
	src/lifecycle/disk.c src/lifecycle/disk.h \
	src/lifecycle/feature.c \
	src/lifecycle/initialize.c src/lifecycle/initialize.h \
	src/lifecycle/messages.h \
	src/lifecycle/pause.c src/lifecycle/pause.h \
	src/lifecycle/purge.c src/lifecycle/purge.h \
	src/lifecycle/rename.c src/lifecycle/rename.h \
	src/lifecycle/restore.c src/lifecycle/restore.h \
	src/lifecycle/rollback.c src/lifecycle/rollback.h \
	src/lifecycle/spare.c src/lifecycle/spare.h \
	src/lifecycle/trial_branch.c src/lifecycle/trial_branch.h
