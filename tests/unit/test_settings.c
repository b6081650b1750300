/* Themes and keymaps, from files in a scratch configuration folder. */
#include "tests/unit/unit.h"

#include "base/file.h"
#include "base/text.h"
#include "ui/core/keymap.h"
#include "ui/core/theme.h"

#include <math.h>
#include <unistd.h>

static void put(const char *path, const char *text)
{
    assert_true(file_replace(path, text, strlen(text), 0600, NULL));
}

static struct theme load_theme(const char *name)
{
    struct theme theme;
    AUTO_ERROR struct error error = {0};
    if (!theme_load(&theme, ".", name, &error))
        fail_msg("%s", error.message);
    return theme;
}

static void expect_style(struct style seen, struct style wanted)
{
    assert_memory_equal(&seen, &wanted, sizeof seen);
}

static void expect_in(const char *message, const char *part)
{
    if (!message || !strstr(message, part))
        fail_msg("\"%s\" lacks \"%s\"", message ? message : "", part);
}

TEST(a_style_has_attributes_and_colours_and_falls_back_on_text)
{
    put("themes/mine.yaml", "palette: {sea: '#0080Ff'}\n"
                            "roles:\n"
                            "  good: bold underline sea\n"
                            "  bad: \"on default\"  #ff0000 was too loud\n"
                            "  text: bright-red on 17\n");
    struct theme theme = load_theme("mine");
    uint32_t fg = COLOUR_INDEXED | 9, bg = COLOUR_INDEXED | 17;
    expect_style(theme.styles[ROLE_GOOD],
                 (struct style){COLOUR_RGB | 0x0080ff, bg, 0, STYLE_BOLD, UNDERLINE_SINGLE});
    expect_style(theme.styles[ROLE_BAD], (struct style){fg, COLOUR_DEFAULT});
    expect_style(theme.styles[ROLE_TAB], (struct style){fg, bg});
}

TEST(a_theme_recolours_the_built_in_of_its_name_and_no_other)
{
    struct theme light = load_theme("light");
    put("themes/dark.yaml", "extends: dark\npalette: {blue: 33}\nroles: {key: italic}\n");
    assert_int_equal(load_theme("dark").styles[ROLE_ACCENT].fg, COLOUR_INDEXED | 33);
    expect_style(load_theme("light").styles[ROLE_KEY], light.styles[ROLE_KEY]);
    AUTO_STRV struct strv names = {0};
    theme_names(".", &names);
    AUTO_FREE char *list = strv_join(&names, " ");
    assert_true(text_starts(list, "dark high-contrast light"));
    unlink("themes/dark.yaml");
}

TEST(a_faulty_theme_is_explained_and_changes_nothing)
{
    static const char *const cases[][2] = {
        {"roles:\n  boder: red", "mine.yaml:2:3: unknown role \"boder\"; did you mean \"border\"?"},
        {"roles:\n  border: blod", "mine.yaml:2:11: unknown colour or attribute \"blod\"; did"},
        {"roles:\n  border: #445566", "mine.yaml:2:3: \"border\" has no value"},
        {"roles:\n  border: bold #445566", "is not quoted"},
        {"roles: {border: 256}", "unknown colour"},
        {"roles: {border: 000000}", "unknown colour"},
        {"roles: {border: red blue}", "a second text colour"},
        {"roles: {border: red on}", "no colour follows"},
        {"roles: [border]", "expected a map"},
        {"palette: {bold: red}", "cannot name a colour"},
        {"role: {}", "did you mean \"roles\"?"},
        {"future: 1\nversion: 2", "version 2 is newer"},
        {"extends: drak", "mine.yaml:1:10: unknown theme \"drak\"; did you mean \"dark\"?"},
        {"extends: ../themes/other", "unknown theme"},
        {"extends: other", "cycle: mine -> other -> mine"},
        {"extends: mine", "cycle: mine -> mine"},
        {"", "the theme is empty"},
    };
    put("themes/other.yml", "extends: mine");
    const struct theme before = load_theme("dark");
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO_ERROR struct error error = {0};
        struct theme theme = before;
        put("themes/mine.yaml", cases[i][0]);
        assert_false(theme_load(&theme, ".", "mine", &error));
        expect_in(error.message, cases[i][1]);
        assert_memory_equal(&theme, &before, sizeof theme);
    }
}

/* xterm's colours. */
static uint32_t rgb_of(uint32_t colour)
{
    static const uint32_t ansi[] = {0x000000, 0xcd0000, 0x00cd00, 0xcdcd00, 0x0000ee, 0xcd00cd,
                                    0x00cdcd, 0xe5e5e5, 0x7f7f7f, 0xff0000, 0x00ff00, 0xffff00,
                                    0x5c5cff, 0xff00ff, 0x00ffff, 0xffffff};
    static const uint32_t levels[] = {0, 95, 135, 175, 215, 255};
    uint32_t value = colour & COLOUR_VALUE, cube = value - 16;
    if (colour & COLOUR_RGB)
        return value;
    if (value < 16)
        return ansi[value];
    if (value >= 232)
        return (8 + 10 * (value - 232)) * 0x010101;
    return levels[cube / 36] << 16 | levels[cube / 6 % 6] << 8 | levels[cube % 6];
}

/* The nearest of the first `count` indexed colours; with a count of 0, the colour itself. */
static uint32_t reduced(uint32_t colour, uint32_t count)
{
    uint32_t rgb = rgb_of(colour), best = rgb;
    double least = INFINITY;
    for (uint32_t i = 0; i < count; i++) {
        double distance = 0;
        for (int shift = 0; shift < 24; shift += 8)
            distance += pow((double)(rgb >> shift & 255) - (rgb_of(i) >> shift & 255), 2);
        if (distance < least) {
            least = distance;
            best = rgb_of(i);
        }
    }
    return best;
}

/* As WCAG defines it, with the 0.05 that its contrast ratio adds. */
static double luminance(uint32_t rgb)
{
    static const double weights[] = {0.0722, 0.7152, 0.2126};
    double sum = 0.05;
    for (int i = 0; i < 3; i++) {
        double value = (rgb >> 8 * i & 255) / 255.0;
        sum += weights[i] * (value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4));
    }
    return sum;
}

static void expect_contrast(const char *name, uint32_t colours, double least)
{
    struct theme theme = load_theme(name);
    for (int role = 0; role < ROLE_COUNT; role++) {
        double fg = luminance(reduced(theme.styles[role].fg, colours));
        double bg = luminance(reduced(theme.styles[role].bg, colours));
        double contrast = MAX(fg, bg) / MIN(fg, bg);
        if (contrast < (role == ROLE_BORDER ? 2 : least))
            fail_msg("%s, role %d, %u colours: contrast %.1f", name, role, colours, contrast);
    }
}

TEST(built_in_themes_stay_legible_with_fewer_colours)
{
    for (const char *const *name = LIST("dark", "light", "high-contrast"); *name; name++) {
        expect_contrast(*name, 0, 4.2);
        expect_contrast(*name, 256, 3.5);
        expect_contrast(*name, 16, 3);
    }
    expect_contrast("high-contrast", 0, 7);
}

TEST(every_built_in_theme_tells_apart_what_matters)
{
    static const enum role pairs[][2] = {
        {ROLE_TEXT, ROLE_CURRENT},
        {ROLE_TEXT, ROLE_CURRENT_IDLE},
        {ROLE_CURRENT, ROLE_CURRENT_IDLE},
        {ROLE_BORDER, ROLE_BORDER_FOCUS},
        {ROLE_TAB, ROLE_TAB_CURRENT},
        {ROLE_TAB, ROLE_TAB_ALERT},
        {ROLE_LABEL, ROLE_MUTED},
        {ROLE_LABEL, ROLE_LABEL_FOCUS},
        {ROLE_LABEL_FOCUS, ROLE_LABEL_HOST},
        {ROLE_LABEL_HOST, ROLE_BROADCAST},
        {ROLE_SELECTION, ROLE_MATCH},
        {ROLE_GOOD, ROLE_WARNING},
        {ROLE_WARNING, ROLE_BAD},
        {ROLE_DIFF_ADDED, ROLE_DIFF_REMOVED},
    };
    AUTO_STRV struct strv names = {0};
    theme_names(NULL, &names);
    for (size_t i = 0; i < names.count; i++) {
        struct theme theme = load_theme(names.items[i]);
        for (size_t j = 0; j < COUNT(pairs); j++)
            assert_memory_not_equal(&theme.styles[pairs[j][0]], &theme.styles[pairs[j][1]],
                                    sizeof(struct style));
    }
}

static void known(const char *context, struct strv *names)
{
    if (!context)
        STRV_ADD(names, "list", "pane");
    else if (text_equal(context, "list"))
        STRV_ADD(names, "down", "quit");
    else
        STRV_ADD(names, "prefix");
}

TEST(a_keymap_overrides_unbinds_and_comes_first_in_hints)
{
    put("keymaps/base.yaml", "list: {j: down, Down: down, q: quit, ~: quit}\npane:\n  C-]: prefix");
    put("keymaps/mine.yaml", "extends: base\nlist: {n: down, j: quit, q: none}\npane:\n");
    struct keymap *keymap = keymap_load(".", "mine", known, NULL);
    assert_non_null(keymap);
    assert_string_equal(keymap_action(keymap, "list", (struct key){'j'}), "quit");
    assert_string_equal(keymap_action(keymap, "list", (struct key){'~'}), "quit");
    assert_string_equal(keymap_action(keymap, "pane", (struct key){']', KEYMOD_CTRL}), "prefix");
    assert_null(keymap_action(keymap, "list", (struct key){'q'}));
    assert_null(keymap_action(keymap, "pane", (struct key){'j'}));
    struct key key;
    assert_true(keymap_key(keymap, "list", "down", 0, &key) && key.code == 'n');
    assert_true(keymap_key(keymap, "list", "down", 1, &key) && key.code == KEYCODE_DOWN);
    assert_false(keymap_key(keymap, "list", "down", 2, &key));
    keymap_free(keymap);
}

TEST(a_faulty_keymap_is_explained)
{
    static const char *const cases[][2] = {
        {"lsit: {}", "mine.yaml:1:1: unknown section \"lsit\"; did you mean \"list\"?"},
        {"list:\n  q: qiut", "mine.yaml:2:6: unknown list action \"qiut\"; did you mean \"quit\"?"},
        {"list:\n  q: prefix", "unknown list action"},
        {"list:\n  C-Entre: quit", "2:3: unknown key \"C-Entre\"; did you mean \"C-Enter\"?"},
        {"list:\n  Crtl+q: quit", "did you mean \"Ctrl+q\"?"},
        {"list:\n  q:", "\"q\" has no action"},
        {"list:\n  C-q: quit\n  Ctrl+Q: down", "the same key as \"C-q\" on line 2"},
        {"list: quit", "expected a map"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO_ERROR struct error error = {0};
        put("keymaps/mine.yaml", cases[i][0]);
        assert_null(keymap_load(".", "mine", known, &error));
        expect_in(error.message, cases[i][1]);
    }
}

static int enter_scratch(void **state)
{
    const char *parent = getenv("TMPDIR");
    char *folder = mem_printf("%s/coppice-settings-XXXXXX", parent ? parent : "/tmp");
    *state = folder;
    return !(mkdtemp(folder) && chdir(folder) == 0 && file_make_dirs("themes", 0700, NULL) &&
             file_make_dirs("keymaps", 0700, NULL));
}

static int leave_scratch(void **state)
{
    AUTO_FREE char *folder = *state;
    return !file_remove_tree(folder, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_style_has_attributes_and_colours_and_falls_back_on_text),
        cmocka_unit_test(a_theme_recolours_the_built_in_of_its_name_and_no_other),
        cmocka_unit_test(a_faulty_theme_is_explained_and_changes_nothing),
        cmocka_unit_test(built_in_themes_stay_legible_with_fewer_colours),
        cmocka_unit_test(every_built_in_theme_tells_apart_what_matters),
        cmocka_unit_test(a_keymap_overrides_unbinds_and_comes_first_in_hints),
        cmocka_unit_test(a_faulty_keymap_is_explained),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
