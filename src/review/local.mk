libcoppice_a_SOURCES += \
	src/review/checkout.c src/review/checkout.h \
	src/review/git.c src/review/git.h \
	src/review/patch.c src/review/patch.h \
	src/review/remote.c src/review/remote.h \
	src/review/review.c src/review/review.h \
	src/review/sync.c src/review/sync.h

ASSETS += src/review/checkout.sh src/review/snapshot.sh
