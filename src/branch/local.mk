libcoppice_a_SOURCES += \
	src/branch/branch.c src/branch/branch.h \
	src/branch/core.c src/branch/core.h \
	src/branch/history.c src/branch/history.h \
	src/branch/isolation.c src/branch/isolation.h \
	src/branch/mirror.c src/branch/mirror.h \
	src/branch/power.c src/branch/power.h \
	src/branch/presence.c \
	src/branch/record.c src/branch/record.h \
	src/branch/retention.c src/branch/retention.h \
	src/branch/site.c src/branch/site.h \
	src/branch/trash.c src/branch/trash.h

ASSETS += src/branch/mirror.sh
