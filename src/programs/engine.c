/* coppice-engine: the embedded engine's subprocesses and monitors. */
#include "engine/engine.h"
#include "base/programs.h"
#include "base/text.h"

int main(int argc, char **argv)
{
    return text_equal(programs_begin(argc, argv), "__engine")
               ? engine_subprocess(argc - 2, argv + 2)
               : 2;
}
