# One make for the whole tree: each part lists its files in a fragment of its own.

WARNINGS = -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	-Wno-missing-field-initializers $(WERROR)
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -I$(srcdir) $(DEPS_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = -std=gnu11 $(WARNINGS) -fstack-protector-strong $(SANITIZE)
AM_LDFLAGS = -Wl,--as-needed -Wl,-z,relro
ARFLAGS = cr

noinst_LIBRARIES = libcoppice.a
libcoppice_a_SOURCES =
nodist_libcoppice_a_SOURCES = assets.c
bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
TESTS = $(check_PROGRAMS)
LDADD = libcoppice.a $(DEPS_LIBS) $(CMOCKA_LIBS) -lm

# Files compiled into the program; see src/base/asset.h.
ASSETS =
BUILT_ASSETS =
CLEANFILES = assets.c
EXTRA_DIST = $(ASSETS) LICENSE README.md scripts doc

assets.c: $(ASSETS) $(BUILT_ASSETS) scripts/embed Makefile
	$(AM_V_GEN)$(srcdir)/scripts/embed $(srcdir) $(ASSETS) $(BUILT_ASSETS) >$@.new && mv $@.new $@

include src/base/local.mk
include src/term/local.mk
include src/term/keys.mk
include src/template/local.mk
include ui/settings.mk
