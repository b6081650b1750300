libcoppice_a_SOURCES += \
	src/review/accept.c src/review/accept.h \
	src/review/accept_plan.c src/review/accept_plan.h \
	src/review/adopt.c src/review/adopt.h \
	src/review/archive.c src/review/archive.h \
	src/review/archive_save.c \
	src/review/cached.c src/review/cached.h \
	src/review/checkout.c src/review/checkout.h \
	src/review/count.c src/review/count.h \
	src/review/diff.c src/review/diff.h \
	src/review/feature.c \
	src/review/fetch.c src/review/fetch.h \
	src/review/fold.c src/review/fold.h \
	src/review/git.c src/review/git.h \
	src/review/included.c src/review/included.h \
	src/review/messages.h \
	src/review/moved.c src/review/moved.h \
	src/review/origin.c src/review/origin.h \
	src/review/patch.c src/review/patch.h \
	src/review/preview.c src/review/preview.h \
	src/review/push.c src/review/push.h \
	src/review/recover.c src/review/recover.h \
	src/review/remote.c src/review/remote.h \
	src/review/remote_url.c \
	src/review/results.c src/review/results.h \
	src/review/risk.c src/review/risk.h \
	src/review/rules.c src/review/rules.h \
	src/review/selection.c src/review/selection.h \
	src/review/shown.c src/review/shown.h \
	src/review/standing.c src/review/standing.h \
	src/review/store.c src/review/store.h \
	src/review/submodule.c src/review/submodule.h \
	src/review/sync.c src/review/sync.h \
	src/review/system.c src/review/system.h \
	src/review/watch.c src/review/watch.h \
	src/review/work.c src/review/work.h

ASSETS += \
	src/review/accept.sh \
	src/review/accepted.sh \
	src/review/checkout.sh \
	src/review/checkouts.sh \
	src/review/commit.sh \
	src/review/common.sh \
	src/review/draft.sh \
	src/review/filters.sh \
	src/review/folds.yaml \
	src/review/follow.sh \
	src/review/gc.sh \
	src/review/history.sh \
	src/review/included.sh \
	src/review/lfs.sh \
	src/review/lfs_filter.sh \
	src/review/lfs_serve.sh \
	src/review/parcel.sh \
	src/review/push.sh \
	src/review/range.sh \
	src/review/reclaim.sh \
	src/review/risks.yaml \
	src/review/snapshot.sh \
	src/review/snapshot_serve.sh \
	src/review/standing.sh \
	src/review/strays.sh
