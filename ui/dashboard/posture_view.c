#include "ui/dashboard/posture_view.h"

#include "base/text.h"
#include "branch/messages.h"
#include "ui/dashboard/posture.h"

void posture_draw_cell(const struct branch_listing *branch, struct canvas cell, int widest_tags)
{
    AUTO_FREE char *text =
        posture_text(branch, widest_tags <= cell.cols ? POSTURE_TAGS : POSTURE_MARKS);
    enum role role = posture_role(branch);
    draw_text(cell, 0, 0, role == ROLE_MUTED ? ROLE_TEXT : role, text);
}

void posture_draw_border(const struct branch_listing *branch, struct canvas border)
{
    int room = border.cols - 2;
    AUTO_FREE char *text = posture_fit(branch, POSTURE_TAGS, POSTURE_NAMES, room);
    if (*text && text_width(text) <= room)
        draw_printf(border, room - text_width(text), 0, posture_role(branch), " %s ", text);
}

int posture_draw_fault(const struct branch_listing *branch, struct canvas canvas)
{
    bool paused = branch->info.status == STATUS_PAUSED;
    const char *reason = paused ? branch->info.paused_because : branch->info.stop_reason;
    if (!reason)
        return 0;
    AUTO_FREE char *headline = mem_printf("%s: %s.", paused ? "Paused" : "Stopped", reason);
    int row = draw_paragraph(canvas, 0, ROLE_BAD, headline);
    AUTO_STRV struct strv lines = strv_pieces(text_or(branch->info.console, ""), "\n");
    if (lines.count) {
        AUTO_FREE char *hint = mem_printf("Its log: coppice console %s", branch->info.name);
        row += draw_paragraph(canvas, row, ROLE_TEXT, hint);
    }
    for (size_t i = 0; i < lines.count && row < canvas.rows - 2; i++) {
        const char *line = lines.items[i], *after_time = strstr(line, "] ");
        draw_text(canvas, 0, row++, ROLE_MUTED,
                  line[0] == '[' && after_time ? after_time + 2 : line);
    }
    return row + 1;
}
