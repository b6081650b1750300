libcoppice_a_SOURCES += \
	src/branch/branch.c src/branch/branch.h \
	src/branch/core.c src/branch/core.h \
	src/branch/describe.c \
	src/branch/history.c src/branch/history.h \
	src/branch/isolation.c src/branch/isolation.h \
	src/branch/maintenance.c src/branch/maintenance.h \
	src/branch/messages.h \
	src/branch/mirror.c src/branch/mirror.h \
	src/branch/platform.c src/branch/platform.h \
	src/branch/power.c src/branch/power.h \
	src/branch/readiness.c \
	src/branch/record.c src/branch/record.h \
	src/branch/retention.c src/branch/retention.h \
	src/branch/setting.c src/branch/setting.h \
	src/branch/trash.c src/branch/trash.h

ASSETS += \
	src/branch/mirror.sh
