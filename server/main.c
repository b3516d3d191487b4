#include <glib.h>
#include <signal.h>
#include <string.h>

#include "cli/cli.h"
#include "engine/yarn/mapper.h"
#include "engine/yarn/watchdog.h"
#include "server/serve.h"

int main(int argc, char **argv)
{
    /* A file past the size limit is then an error like a full disk, and is cleaned up. */
    signal(SIGXFSZ, SIG_IGN);
    /* GLib keeps the answer behind a lock that ThreadSanitizer cannot see, so ask before any
     * thread. */
    g_get_tmp_dir();
    if (argc > 1 && strcmp(argv[1], "serve") == 0)
        return serve_main(argc - 1, argv + 1);
    if (argc == 2 && strcmp(argv[1], "yarn-mapper") == 0)
        return yarn_mapper_main();
    if (argc == 2 && strcmp(argv[1], WATCHDOG_COMMAND) == 0)
        return yarn_watchdog_main();
    return cli_main(argc, argv);
}
