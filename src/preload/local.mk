# It is loaded into the programs of other systems, so it takes none of this system's build flags,
# which could ask for a newer C library or processor.
PRELOAD_FILES = \
	src/preload/library.c \
	src/preload/memory.c \
	src/preload/move.c src/preload/move.h \
	src/preload/tree.c src/preload/tree.h
EXTRA_DIST += $(PRELOAD_FILES)
CLEANFILES += coppice-rename.so

coppice-rename.so: $(PRELOAD_FILES) Makefile
	$(AM_V_CCLD)$(CC) -std=gnu11 -D_GNU_SOURCE -I$(srcdir)/src $(WARNINGS) -O2 -fPIC -shared -s \
		-fvisibility=hidden -fstack-protector-strong -nostartfiles \
		-Wl,-z,defs,-z,now,-z,relro,-z,noseparate-code -o $@ \
		$(srcdir)/src/preload/library.c $(srcdir)/src/preload/memory.c \
		$(srcdir)/src/preload/move.c $(srcdir)/src/preload/tree.c
