/* The review screen's three panels: beside each other if there is room, else the lists on top. */
#include "ui/review/review.h"

#include "base/text.h"
#include "ui/review/standing.h"

enum { WIDE = 110, NARROWEST_LISTS = 30, WIDEST_LISTS = 48 };

int review_draw_counts(struct canvas line, int added, int removed)
{
    AUTO_FREE char *plus = added ? mem_printf(" +%d", added) : mem_strdup("");
    AUTO_FREE char *minus = removed ? mem_printf(" -%d", removed) : mem_strdup("");
    int start = MAX(line.cols - 1 - (int)(strlen(plus) + strlen(minus)), 0);
    draw_text(line, draw_text(line, start, 0, ROLE_DIFF_ADDED, plus), 0, ROLE_DIFF_REMOVED, minus);
    return start;
}

typedef void item_fn(const struct review *review, int index, struct canvas line);

static void draw_list(struct review *review, enum panel panel, struct canvas canvas,
                      const char *title, int count, item_fn *draw_item)
{
    struct place *place = &review->places[panel];
    place->area = draw_box(canvas, title, review->focus == panel);
    place->top = draw_scroll_to(place->top, place->current, count, place->area.rows);
    for (int i = place->top; i < MIN(count, place->top + place->area.rows); i++) {
        struct canvas line = draw_line(place->area, i - place->top);
        if (i == place->current)
            line = draw_backdrop(line, review->focus == panel ? ROLE_CURRENT : ROLE_CURRENT_IDLE);
        draw_item(review, i, line);
    }
    AUTO_FREE char *position = mem_printf(" %d of %d ", place->current + 1, count);
    if (count > place->area.rows)
        draw_right(canvas, canvas.cols - 2, canvas.rows - 1, ROLE_MUTED, position);
}

static void draw_source(const struct review *review, int index, struct canvas line)
{
    const struct source *source = &review->sources[index];
    draw_text(line, 0, 0, ROLE_ACCENT, source->picked ? "●" : "");
    if (!source->commit)
        draw_text(line, 2, 0, source->kind == SOURCE_ALL ? ROLE_HEADING : ROLE_ACCENT,
                  source->label);
    else if (source->commit->uncommitted)
        draw_text(line, 2, 0, ROLE_WARNING, source->label);
    else
        draw_text(line, draw_printf(line, 2, 0, ROLE_MUTED, "%.7s ", source->to), 0, ROLE_TEXT,
                  source->label);
}

static void draw_tree_row(const struct review *review, int index, struct canvas line)
{
    static const char *const picks[] = {"", "○", "●"};
    const struct document *document = &review->document;
    const struct tree_row *tree_row = &document->tree_rows[index];
    const struct section *section = &document->sections[tree_row->first];
    const struct patch_file *file = section->file;
    int col = 2 + 2 * MIN(tree_row->depth, line.cols / 6);
    if (!tree_row->is_file) {
        draw_text(line, col, 0, ROLE_ACCENT, tree_row->label);
        return;
    }
    int end = review_draw_counts(line, file->added, file->removed);
    int picked = review_picked(document, section);
    enum taken taken = review_taken(review, section, NULL);
    if (taken) {
        const char *word = taken == TAKEN_ALL ? " accepted" : " partly";
        draw_right(line, end, 0, ROLE_GOOD, word);
        end -= text_width(word);
    }
    if (picked)
        draw_text(line, 0, 0, ROLE_ACCENT, picks[picked]);
    else
        draw_text(line, 0, 0, section->read ? ROLE_GOOD : ROLE_WARNING,
                  section->read     ? "✓"
                  : section->flag   ? "!"
                  : section->folded ? "▸"
                                    : "");
    if (!file->old_mode || !file->new_mode)
        draw_text(line, col, 0, file->new_mode ? ROLE_DIFF_ADDED : ROLE_DIFF_REMOVED,
                  file->new_mode ? "A" : "D");
    else
        draw_text(line, col, 0, ROLE_MUTED, file->old_path ? "R" : "M");
    draw_text(draw_part(line, 0, 0, end, 1), col + 2, 0,
              section->read   ? ROLE_MUTED
              : section->flag ? ROLE_WARNING
                              : ROLE_TEXT,
              tree_row->label);
}

static void draw_lists(struct review *review, struct canvas sources, struct canvas files)
{
    const struct document *document = &review->document;
    int read = 0;
    for (int i = 0; i < document->section_count; i++)
        read += document->sections[i].read;
    AUTO_FREE char *title = read ? mem_printf("Files: %d of %d read", read, document->section_count)
                                 : mem_printf("Files: %d", document->section_count);
    draw_list(review, PANEL_SOURCES, sources, review->branch, (int)review->source_count,
              draw_source);
    draw_list(review, PANEL_FILES, files, title, (int)document->tree_row_count, draw_tree_row);
}

static void draw_status(const struct review *review, struct canvas border)
{
    const struct document *document = &review->document;
    size_t comments = review->comments.count;
    int col = draw_printf(border, 0, 0, ROLE_DIFF_ADDED, " +%d", document->added);
    col = draw_printf(border, col, 0, ROLE_DIFF_REMOVED, " -%d ", document->removed);
    if (document->flagged_count)
        col = draw_printf(border, col, 0, ROLE_WARNING, "· %d flagged ", document->flagged_count);
    int folded = 0;
    EACH (section, document->sections, document->section_count)
        folded += section->folded && !section->read;
    if (folded)
        col = draw_printf(border, col, 0, ROLE_ACCENT, "· %d folded ", folded);
    col = standing_draw_long(review->view.app,
                             listing_branch(&review->view.app->state, review->branch), border, col);
    if (review->shown_ignores_space)
        col = draw_text(border, col, 0, ROLE_WARNING, "· white space ignored ");
    if (comments)
        col = draw_printf(border, col, 0, ROLE_ACCENT, "· %zu unsent comment%s ", comments,
                          text_plural(comments));
    AUTO_FREE char *position =
        review->busy ? mem_strdup(" loading ")
                     : mem_printf(" %d of %zu ", review->places[PANEL_DIFF].current + 1,
                                  document->row_count);
    if (document->row_count && col + (int)strlen(position) < border.cols)
        draw_right(border, border.cols, 0, ROLE_MUTED, position);
}

/* The title names the file whose heading may have scrolled away. */
static void draw_diff(struct review *review, struct canvas canvas)
{
    const struct source *source = review_source(review);
    const struct diff_row *row = review_row(review); /* until the rows are drawn */
    const char *path =
        row && row->section >= 0 ? review->document.sections[row->section].path : NULL;
    AUTO_FREE char *title = mem_printf("%.30s%s%s", source ? source->label : review->branch,
                                       path ? ": " : "", text_or(path, ""));
    struct canvas box = draw_box(canvas, title, review->focus == PANEL_DIFF);
    struct canvas text = draw_part(box, 1, 0, box.cols - 2, box.rows);
    review_draw_rows(review, box);
    review_ask_attributes(review);
    review_colour(review);
    if (review->problem)
        draw_paragraph(text, 0, ROLE_BAD, review->problem);
    else if (!review_row(review))
        draw_text(text, 0, 0, ROLE_MUTED, source ? "No changes." : "Capturing the work...");
    if (source)
        draw_status(review, draw_part(canvas, 1, canvas.rows - 1, canvas.cols - 3, 1));
}

void review_draw(struct view *view, struct canvas canvas)
{
    struct review *review = (struct review *)view;
    int sources = (int)review->source_count;
    review->places[PANEL_SOURCES].area.rows = review->places[PANEL_FILES].area.rows = 0;
    if (review->zoomed || review->shown < 0) {
        draw_diff(review, canvas);
    } else if (canvas.cols >= WIDE) {
        int width = CLAMP(canvas.cols / 4, NARROWEST_LISTS, WIDEST_LISTS);
        int height = MIN(sources + 2, canvas.rows / 3);
        draw_lists(review, draw_part(canvas, 0, 0, width, height),
                   draw_part(canvas, 0, height, width, canvas.rows));
        draw_diff(review, draw_part(canvas, width, 0, canvas.cols, canvas.rows));
    } else {
        int most = canvas.rows / (review->focus == PANEL_DIFF ? 3 : 2);
        int height = MIN(MAX(sources, (int)review->document.tree_row_count) + 2, most);
        int width = canvas.cols * 9 / 20;
        draw_lists(review, draw_part(canvas, 0, 0, width, height),
                   draw_part(canvas, width, 0, canvas.cols, height));
        draw_diff(review, draw_part(canvas, 0, height, canvas.cols, canvas.rows));
    }
}
