# See src/base/deferred.h.
libcoppice_a_SOURCES += src/base/deferred.c src/base/deferred.h
EXTRA_DIST += src/base/deferred_stubs.S
CLEANFILES += deferred.inc
DEFERRED = archive crypto ssl lxc m ncursesw panelw seccomp yaml

deferred_stubs.o: src/base/deferred_stubs.S scripts/defer $(coppice_OBJECTS) libcoppice.a
	$(AM_V_GEN)CC="$(CC)" $(srcdir)/scripts/defer "$(DEFERRED)" $(coppice_OBJECTS) \
		libcoppice.a >deferred.inc
	$(AM_V_at)$(CC) $(CPPFLAGS) $(CFLAGS) -I. -c -o $@ $(srcdir)/src/base/deferred_stubs.S
