/*
 * Any JSON as a saved arrangement of tabs, which must then save and load unchanged, and as an image
 * server's catalogue.
 * Seeds: tests/fuzz/seeds/stored
 */
#include "builder/simplestreams.h"
#include "tests/fuzz/fuzz.h"
#include "ui/mux/tabs.h"

static void check_tabs(const json_t *json)
{
    struct tabs tabs = {0}, again = {0};
    tabs_unpack(&tabs, json);
    const struct layout_rect area = {0, 0, 80, 24};
    for (size_t i = 0; i < tabs.count; i++) {
        const struct layout *layout = tabs.items[i].layout;
        REQUIRE(layout_has(layout, tabs.items[i].focus));
        for (size_t k = 0; k < layout_count(layout); k++) {
            struct layout_rect rect;
            REQUIRE(tabs_holding(&tabs, layout_pane(layout, k)) == &tabs.items[i]);
            if (layout_place(layout, area, layout_pane(layout, k), &rect))
                REQUIRE(rect.col >= 0 && rect.row >= 0 && rect.col + rect.cols <= area.cols &&
                        rect.row + rect.rows <= area.rows);
        }
    }
    json_auto_t *packed = tabs_pack(&tabs);
    tabs_unpack(&again, packed);
    REQUIRE(again.count == tabs.count);
    tabs_free(&tabs);
    tabs_free(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_auto_t *json = json_loadb((const char *)data, size, 0, NULL);
    check_tabs(json);
    AUTO_STRV struct strv paths = {0};
    simplestreams_catalogues(json, &paths);
    struct stream_image image;
    if (simplestreams_pick(json, "debian/12", "x86_64", &image, NULL))
        REQUIRE(image.path && image.version && image.sha256);
    return 0;
}
