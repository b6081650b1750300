/* coppice-pane: the process that holds one pane's screen. */
#include "term/pane.h"
#include "base/programs.h"
#include "base/text.h"

int main(int argc, char **argv)
{
    return text_equal(programs_begin(argc, argv), "__pane") ? pane_main(argc - 2, argv + 2) : 2;
}
