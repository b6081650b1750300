libcoppice_a_SOURCES += \
	ui/attempts/attempts.c ui/attempts/attempts.h \
	ui/bars.c ui/bars.h \
	ui/core/app.c ui/core/app.h \
	ui/core/connection.c \
	ui/core/desktop.c ui/core/desktop.h \
	ui/core/draw.c ui/core/draw.h \
	ui/core/keyboard.c ui/core/keyboard.h \
	ui/core/keymap.c ui/core/keymap.h \
	ui/core/painter.c ui/core/painter.h \
	ui/core/screen.c ui/core/screen.h \
	ui/core/settings.c ui/core/settings.h \
	ui/core/theme.c ui/core/theme.h \
	ui/core/tty.c ui/core/tty.h \
	ui/core/view.c ui/core/view.h \
	ui/dashboard/agent_start.c \
	ui/dashboard/branch_actions.c \
	ui/dashboard/branch_list.c \
	ui/dashboard/columns.c ui/dashboard/columns.h \
	ui/dashboard/details.c \
	ui/dashboard/legend.c \
	ui/dashboard/log_in.c ui/dashboard/log_in.h \
	ui/dashboard/preview.c \
	ui/dashboard/projects.c \
	ui/dashboard/rows.c ui/dashboard/rows.h \
	ui/dashboard/selection.c \
	ui/dashboard/template_list.c \
	ui/dashboard/tips.c \
	ui/processes/processes.c ui/processes/processes.h \
	ui/widgets/phrase.c ui/widgets/phrase.h \
	ui/dashboard/bringing.c \
	ui/dashboard/dashboard.c ui/dashboard/dashboard.h \
	ui/dashboard/draw.c \
	ui/dashboard/editors.c \
	ui/dashboard/everything.c ui/dashboard/everything.h \
	ui/dashboard/hosts.c ui/dashboard/hosts.h \
	ui/dashboard/new_branch.c \
	ui/dashboard/new_task.c \
	ui/dashboard/posture.c ui/dashboard/posture.h \
	ui/dashboard/restore.c \
	ui/dashboard/setup.c \
	ui/dashboard/tasks.c \
	ui/dashboard/templates.c \
	ui/dashboard/tools.c \
	ui/doctor.c ui/doctor.h \
	ui/help/help.c ui/help/help.h \
	ui/jobs/asking.c ui/jobs/asking.h \
	ui/jobs/jobs.c ui/jobs/jobs.h \
	ui/main.c ui/main.h \
	ui/mux/actions.c \
	ui/mux/attention.c \
	ui/mux/copy.c \
	ui/mux/internal.h \
	ui/mux/layout.c ui/mux/layout.h \
	ui/mux/mouse.c \
	ui/mux/mux.c ui/mux/mux.h \
	ui/mux/mux_draw.c \
	ui/mux/opening.c \
	ui/mux/paste.c \
	ui/mux/projects.c \
	ui/mux/strip.c ui/mux/strip.h \
	ui/mux/tab_bar.c \
	ui/mux/tabs.c ui/mux/tabs.h \
	ui/mux/windows.c \
	ui/network/network.c ui/network/network.h \
	ui/network/parked.c ui/network/parked.h \
	ui/ports/ports.c ui/ports/ports.h \
	ui/review/accept.c \
	ui/review/check.c \
	ui/review/choose.c \
	ui/review/colours.c \
	ui/review/comments.c \
	ui/review/document.c ui/review/document.h \
	ui/review/draw.c \
	ui/review/draw_rows.c \
	ui/review/folding.c \
	ui/review/line.c ui/review/line.h \
	ui/review/load.c \
	ui/review/push.c \
	ui/review/question.c ui/review/question.h \
	ui/review/review.c ui/review/review.h \
	ui/review/standing.c ui/review/standing.h \
	ui/review/syntax.c ui/review/syntax.h \
	ui/review/words.c ui/review/words.h \
	ui/timeline/timeline.c ui/timeline/timeline.h \
	ui/widgets/agent_marks.c ui/widgets/agent_marks.h \
	ui/widgets/dialog.c ui/widgets/dialog.h \
	ui/widgets/field.c ui/widgets/field.h \
	ui/widgets/form.c ui/widgets/form.h \
	ui/widgets/fuzzy.c ui/widgets/fuzzy.h \
	ui/widgets/graph.c ui/widgets/graph.h \
	ui/widgets/pager.c ui/widgets/pager.h \
	ui/widgets/picker.c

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
