#include "engine/yarn/watchdog.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/yarn/access.h"

#define REAPING_MS 60000

struct Watchdog {
    GPid process;
    FILE *orders; /* its input, which ends when this process does */
};

/* Out of reach of what is sent to the coordinator's process group. */
static void leave_session(void *unused)
{
    setsid();
}

Watchdog *watchdog_start(const json_t *grant, const char *target, GError **error)
{
    g_autoptr(json_t) orders =
        json_pack("{s:O, s:s, s:i}", "access", grant, "target", target, "coordinator", getpid());
    g_auto(GStrv) environment = access_environment();
    GPid process;
    int input;

    if (!g_spawn_async_with_pipes(
            NULL, (char *[]){"/proc/self/exe", "ladle", WATCHDOG_COMMAND, NULL}, environment,
            G_SPAWN_FILE_AND_ARGV_ZERO | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL |
                G_SPAWN_STDERR_TO_DEV_NULL,
            leave_session, NULL, &process, &input, NULL, NULL, error)) {
        g_prefix_error(error, "cannot start the job's watchdog: ");
        return NULL;
    }

    Watchdog watchdog = {process, fdopen(input, "w")};
    if (json_dumpf(orders, watchdog.orders, JSON_COMPACT) != 0 || fflush(watchdog.orders) != 0) {
        watchdog_free(g_memdup2(&watchdog, sizeof watchdog));
        return fail_null(error, LADLE_ERROR_FAILED, "the job's watchdog has ended at its start");
    }
    return g_memdup2(&watchdog, sizeof watchdog);
}

void watchdog_free(Watchdog *watchdog)
{
    if (!watchdog)
        return;
    kill(watchdog->process, SIGKILL);
    waitpid(watchdog->process, NULL, 0);
    fclose(watchdog->orders);
    g_free(watchdog);
}

int yarn_watchdog_main(void)
{
    sigset_t none;

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);

    /* This returns only at the end of the input. */
    g_autoptr(json_t) orders = json_loadf(stdin, 0, NULL);
    g_autoptr(Resources) resources =
        orders ? access_use(json_object_get(orders, "access"), NULL) : NULL;
    if (!resources)
        return 1;

    /* A staging's owner counts as dead once its parent has taken note. Naming the run instead would
     * also remove the staging of a service that has started it again. */
    pid_t coordinator = (pid_t)json_get_integer(orders, "coordinator", 0);
    for (int waited = 0; waited < REAPING_MS && kill(coordinator, 0) == 0; waited += CANCEL_POLL_MS)
        g_usleep(CANCEL_POLL_MS * G_TIME_SPAN_MILLISECOND);

    g_autoptr(GError) error = NULL;
    return !store_recover(resources->stores->pdata[0], json_get_string(orders, "target", ""), NULL,
                          &error);
}
