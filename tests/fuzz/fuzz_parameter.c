/*
 * A tool's parameter: its pattern, its value, and the script that the value goes into.
 * Seeds: tests/fuzz/seeds/parameter
 */
#include "template/pattern.h"
#include "template/substitute.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_STRV struct strv lines = {0};
    fuzz_lines(data, size, 3, &lines);
    pattern_match(lines.items[0], lines.items[1]);
    struct pair value = {NULL, "v", lines.items[1]};
    struct pairs variables = {&value, 1};
    struct strv rest = {lines.items + 2, lines.count - 2};
    AUTO_FREE char *text = strv_join(&rest, "\n");
    AUTO_FREE char *plain = substitute_text(text, &variables);
    AUTO_FREE char *url = substitute_url(text, &variables);
    AUTO_FREE char *script = substitute_script(text, &variables, NULL);
    if (!strstr(text, "${v}"))
        REQUIRE(text_equal(plain, text) && text_equal(url, text) && text_equal(script, text));
    return 0;
}
