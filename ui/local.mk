libcoppice_a_SOURCES += \
	ui/access.h \
	ui/access_contexts.c \
	ui/agent_marks.c ui/agent_marks.h \
	ui/agent_start.c ui/agent_start.h \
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
	ui/editors.c \
	ui/field.c ui/field.h \
	ui/form.c ui/form.h \
	ui/fuzzy.c ui/fuzzy.h \
	ui/graph.c ui/graph.h \
	ui/hosts.c ui/hosts.h \
	ui/jobs.c ui/jobs.h \
	ui/keyboard.c ui/keyboard.h \
	ui/keymap.c ui/keymap.h \
	ui/layout.c ui/layout.h \
	ui/mux/actions.c \
	ui/mux/attention.c \
	ui/mux/copy.c \
	ui/mux/internal.h \
	ui/mux/mouse.c \
	ui/mux/mux.c ui/mux/mux.h \
	ui/mux/mux_draw.c \
	ui/mux/opening.c \
	ui/mux/paste.c \
	ui/mux/tabs.c ui/mux/tabs.h \
	ui/mux/windows.c \
	ui/network_contexts.c \
	ui/network_view.c ui/network_view.h \
	ui/pager.c ui/pager.h \
	ui/painter.c ui/painter.h \
	ui/picker.c \
	ui/ports_view.c \
	ui/posture.c ui/posture.h \
	ui/posture_view.c ui/posture_view.h \
	ui/restore.c ui/restore.h \
	ui/review/accept.c \
	ui/review/comments.c \
	ui/review/document.c ui/review/document.h \
	ui/review/draw.c \
	ui/review/draw_rows.c \
	ui/review/load.c \
	ui/review/question.c ui/review/question.h \
	ui/review/review.c ui/review/review.h \
	ui/review/words.c ui/review/words.h \
	ui/review_contexts.c \
	ui/screen.c ui/screen.h \
	ui/task/attempts.c \
	ui/task/choose.c \
	ui/task/new.c \
	ui/task/overview.c \
	ui/task/task.h \
	ui/template_contexts.c \
	ui/theme.c ui/theme.h \
	ui/tty.c ui/tty.h \
	ui/view.c ui/view.h

ASSETS += \
	keymaps/tmux.yaml \
	keymaps/vim.yaml \
	themes/dark.yaml \
	themes/high-contrast.yaml \
	themes/light.yaml \
	themes/monochrome.yaml \
	themes/terminal.yaml

DEFAULT_KEYS = \
	keymaps/default/tasks.yaml \
	keymaps/default/network.yaml \
	keymaps/default/access.yaml \
	keymaps/default/templates.yaml \
	keymaps/default/core.yaml \
	keymaps/default/panes.yaml \
	keymaps/default/review.yaml

BUILT_ASSETS += keymaps/default.yaml
CLEANFILES += keymaps/default.yaml
EXTRA_DIST += $(DEFAULT_KEYS)

keymaps/default.yaml: $(DEFAULT_KEYS) Makefile
	$(AM_V_GEN)$(MKDIR_P) keymaps && (cd $(srcdir) && cat $(DEFAULT_KEYS)) >$@
