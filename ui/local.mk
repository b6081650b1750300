libcoppice_a_SOURCES += \
	ui/app.c ui/app.h \
	ui/app_server.c \
	ui/app_settings.c \
	ui/bars.c ui/bars.h \
	ui/commands.c ui/commands.h \
	ui/dashboard.c ui/dashboard.h \
	ui/dashboard_draw.c \
	ui/dashboard_new_branch.c \
	ui/desktop.c ui/desktop.h \
	ui/dialog.c ui/dialog.h \
	ui/draw.c ui/draw.h \
	ui/field.c ui/field.h \
	ui/graph.c ui/graph.h \
	ui/hosts.c ui/hosts.h \
	ui/jobs.c ui/jobs.h \
	ui/keyboard.c ui/keyboard.h \
	ui/mux/actions.c \
	ui/mux/copy.c \
	ui/mux/internal.h \
	ui/mux/mouse.c \
	ui/mux/mux.c ui/mux/mux.h \
	ui/mux/mux_draw.c \
	ui/mux/opening.c \
	ui/mux/tabs.c ui/mux/tabs.h \
	ui/mux/windows.c \
	ui/network_contexts.c \
	ui/pager.c ui/pager.h \
	ui/painter.c ui/painter.h \
	ui/picker.c \
	ui/review_contexts.c \
	ui/screen.c ui/screen.h \
	ui/template_contexts.c \
	ui/tty.c ui/tty.h \
	ui/view.h

ASSETS += keymaps/tmux.yaml keymaps/vim.yaml
DEFAULT_KEYS += keymaps/default/core.yaml keymaps/default/panes.yaml keymaps/default/review.yaml
BUILT_ASSETS += keymaps/default.yaml
CLEANFILES += keymaps/default.yaml
EXTRA_DIST += $(DEFAULT_KEYS)

keymaps/default.yaml: $(DEFAULT_KEYS) Makefile
	$(AM_V_GEN)$(MKDIR_P) keymaps && (cd $(srcdir) && cat $(DEFAULT_KEYS)) >$@

check_PROGRAMS += tests/unit/test_painter
