/* Operations on templates. */
#include "server/operations.h"

#include "base/record.h"
#include "template/build.h"
#include "template/library.h"

static void op_list(struct request *request)
{
    request_reply(request,
                  json_pack("{so}", "templates", library_describe(&request->server->core, NULL)));
}

static void op_build(struct request *request)
{
    request_follow(request,
                   build_start(&request->server->core,
                               record_text_or(request->args, "template", ""), &request->error));
}

const struct operation template_operations[] = {
    {"template.list", op_list},
    {"template.build", op_build},
    {0},
};
