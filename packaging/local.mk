# What is installed beside the program, how that is hardened, and its Debian package.

AM_CFLAGS += $(HARDEN_CFLAGS)
AM_LDFLAGS += $(HARDEN_LDFLAGS)
coppice_helper_CFLAGS += $(HARDEN_CFLAGS)

EXTRA_DIST += debian tests/install
ASSETS += packaging/apparmor.sh

bashdir = $(datadir)/bash-completion/completions
fishdir = $(datadir)/fish/vendor_completions.d
zshdir = $(datadir)/zsh/site-functions
bash_DATA = completions/coppice
fish_DATA = completions/coppice.fish
zsh_DATA = completions/_coppice
dist_doc_DATA = README.md
noinst_DATA = man/coppice.1
CLEANFILES += $(bash_DATA) $(fish_DATA) $(zsh_DATA) man/*.1

# The program writes its own completions and man pages.
run_coppice = $(AM_V_GEN)$(MKDIR_P) $(@D) && ASAN_OPTIONS=detect_leaks=0 ./coppice
completions/coppice: coppice
	$(run_coppice) completion bash >$@
completions/coppice.fish: coppice
	$(run_coppice) completion fish >$@
completions/_coppice: coppice
	$(run_coppice) completion zsh >$@
man/coppice.1: coppice
	$(AM_V_at)rm -f man/*.1
	$(run_coppice) __manual man

install-data-local: man/coppice.1
	$(MKDIR_P) "$(DESTDIR)$(mandir)/man1" "$(DESTDIR)$(docdir)/doc"
	$(INSTALL_DATA) man/*.1 "$(DESTDIR)$(mandir)/man1"
	$(INSTALL_DATA) $(srcdir)/doc/*.* "$(DESTDIR)$(docdir)/doc"

# By pattern, so that the pages of an earlier release go too.
uninstall-local:
	rm -f "$(DESTDIR)$(mandir)"/man1/coppice.1 "$(DESTDIR)$(mandir)"/man1/coppice-*.1 \
		"$(DESTDIR)$(mandir)"/man1/git-remote-coppice.1
	for page in $(srcdir)/doc/*.*; do rm -f "$(DESTDIR)$(docdir)/doc/$${page##*/}"; done

# From the release tarball, so that the checkout stays clean.
deb: dist-gzip
	rm -rf deb && mkdir deb && tar -C deb -xf $(distdir).tar.gz
	cd deb/$(distdir) && env -u MAKEFLAGS -u MAKELEVEL dpkg-buildpackage --build=binary --no-sign
	mv deb/coppice_*.deb . && rm -rf deb
.PHONY: deb
