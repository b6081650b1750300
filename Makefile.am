# One make for the whole tree: each folder lists its files in a fragment of its own.

WARNINGS = -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	-Wno-missing-field-initializers $(WERROR)
AM_CPPFLAGS = -D_GNU_SOURCE -DLIBEXEC='"$(pkglibexecdir)"' -I$(srcdir)/src -I$(srcdir) \
	$(DEPS_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = -std=gnu11 $(WARNINGS) -fstack-protector-strong $(SANITIZE) $(COVERAGE)
AM_LDFLAGS = -Wl,--as-needed -Wl,-z,relro
ARFLAGS = cr

noinst_LIBRARIES = libcoppice.a
libcoppice_a_SOURCES =
nodist_libcoppice_a_SOURCES = assets.c
noinst_PROGRAMS =
TESTS = $(check_PROGRAMS)
LDADD = libcoppice.a $(DEPS_LIBS) $(CMOCKA_LIBS) -lm

# Files compiled into the program; see src/base/asset.h.
ASSETS =
BUILT_ASSETS =
CLEANFILES = assets.c
EXTRA_DIST = $(ASSETS) LICENSE README.md scripts doc tests/e2e tests/bench tests/fuzz \
	tests/packages tests/vm .ci .clang-format .clang-tidy .flake8

assets.c: $(ASSETS) $(BUILT_ASSETS) scripts/embed Makefile
	$(AM_V_GEN)$(srcdir)/scripts/embed $(srcdir) $(ASSETS) $(BUILT_ASSETS) >$@.new && mv $@.new $@

bench: all
	COPPICE_BUILD=$(abs_builddir) $(srcdir)/scripts/bench $(BENCH)
.PHONY: bench

# git finds a remote helper by its name.
all-local: coppice
	$(AM_V_at)for name in git-remote-coppice git-remote-isx; do \
		test -e $$name || $(LN_S) coppice $$name; done
CLEANFILES += git-remote-coppice git-remote-isx

# isx's names are provided only where nothing else has them.
install-exec-hook:
	cd "$(DESTDIR)$(bindir)" && rm -f git-remote-coppice && $(LN_S) coppice git-remote-coppice
	cd "$(DESTDIR)$(bindir)" && for name in isx git-remote-isx; do \
		test -e $$name || command -v $$name >/dev/null || $(LN_S) coppice $$name; done

uninstall-hook:
	cd "$(DESTDIR)$(bindir)" && for name in git-remote-coppice isx git-remote-isx; do \
		test "$$(readlink $$name)" != coppice || rm $$name; done

include src/base/local.mk
include src/link/local.mk
include src/preload/local.mk
include src/guest/local.mk
include src/term/local.mk
include src/engine/local.mk
include src/branch/local.mk
include src/template/local.mk
include src/review/local.mk
include src/highlight/local.mk
include src/broker/local.mk
include src/builder/local.mk
include src/oci/local.mk
include src/personal/local.mk
include src/setup/local.mk
include src/notify/local.mk
include src/agent/local.mk
include src/access/local.mk
include src/mcp/local.mk
include src/server/local.mk
include src/lifecycle/local.mk
include src/pane/local.mk
include src/task/local.mk
include src/timeline/local.mk
include src/check/local.mk
include src/pr/local.mk
include src/host/local.mk
include src/client/local.mk
include src/control/local.mk
include src/cli/local.mk
include ui/local.mk
include src/programs/local.mk
include tests/unit/local.mk
include packaging/local.mk
