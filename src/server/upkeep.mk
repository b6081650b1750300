# Spares, the disk, and clearing up after faults.
libcoppice_a_SOURCES += \
	src/base/ledger.c src/base/ledger.h \
	src/engine/lxc/rename.c src/engine/lxc/rename.h \
	src/server/clean.c src/server/clean.h \
	src/server/disk.c src/server/disk.h \
	src/server/pause.c src/server/pause.h \
	src/server/recovery.c src/server/recovery.h \
	src/server/spare.c src/server/spare.h

coppice_SOURCES += src/cli/cmd_clean.c
coppice_helper_SOURCES += src/guest/identity.c src/guest/identity.h

EXTRA_DIST += tests/fuzz
