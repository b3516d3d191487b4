#include "engine/yarn/hadoop.h"

#include <glob.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "clients/webhdfs/site.h"
#include "core/log.h"
#include "engine/yarn/access.h"

#define PATIENCE_SECONDS 30
#define MAX_LINE_BYTES 2000

struct Hadoop {
    char *command, *jar, *queue;
    GStrv environment;
    GPid client; /* or 0 */
    int output;  /* the client's, of both kinds */
    int status;
    GString *line;
    char *application, *complaint;
    char *staging;           /* where the client has copied the job's files, if it says */
    bool complaint_is_cause; /* it names an exception, which later lines only repeat */
};

static char *first_match(const char *directory, const char *pattern)
{
    g_autofree char *path = g_build_filename(directory, pattern, NULL);
    glob_t found;
    char *match = glob(path, 0, NULL, &found) == 0 ? g_strdup(found.gl_pathv[0]) : NULL;

    globfree(&found);
    return match;
}

/* Where Apache's archive has it, and where the distributions' packages do. */
static char *find_jar(const char *command)
{
    g_autofree char *real = realpath(command, NULL);
    g_autofree char *beside = g_canonicalize_filename("../..", real);
    const char *homes[] = {hadoop_variable("HADOOP_MAPRED_HOME"), hadoop_variable("HADOOP_HOME"),
                           beside, "/usr/lib/hadoop-mapreduce"};
    char *jar = NULL;

    for (size_t i = 0; !jar && i < G_N_ELEMENTS(homes); i++)
        if (homes[i])
            jar = first_match(homes[i], "share/hadoop/tools/lib/hadoop-streaming*.jar")
                      ?: first_match(homes[i], "hadoop-streaming*.jar");
    return jar;
}

static GStrv client_environment(const Store *store)
{
    const SecuritySettings *security = &store->settings.security;
    const char *const identity[][2] = {
        {"HADOOP_USER_NAME", g_str_equal(store->kind, "webhdfs") ? store->settings.user : NULL},
        {"HADOOP_PROXY_USER", security->proxy_user},
        {"KRB5CCNAME", security->ticket_cache},
        {"KRB5KEYTAB", security->keytab},
        {"KRB5PRINCIPAL", security->principal},
    };
    GStrv environment = access_environment();

    for (size_t i = 0; i < G_N_ELEMENTS(identity); i++)
        if (identity[i][1])
            environment = g_environ_setenv(environment, identity[i][0], identity[i][1], FALSE);
    /* The job's id is known only from the client's log. */
    return g_environ_setenv(environment, "HADOOP_ROOT_LOGGER", "INFO,console", TRUE);
}

Hadoop *hadoop_find(const YarnSettings *settings, const Store *store, GError **error)
{
    const char *home = hadoop_variable("HADOOP_HOME");
    g_autofree char *usual = home ? g_build_filename(home, "bin/hadoop", NULL) : g_strdup("hadoop");
    g_autoptr(Hadoop) hadoop = g_new(Hadoop, 1);

    *hadoop = (Hadoop){.command = g_find_program_in_path(settings->command ?: usual),
                       .queue = g_strdup(settings->queue),
                       .environment = client_environment(store),
                       .line = g_string_new(NULL)};
    if (!hadoop->command)
        return fail_null(error, LADLE_ERROR_INVALID,
                         "Hadoop's client (%s) is not here; set HADOOP_HOME, or hadoop_command in "
                         "the configuration",
                         settings->command ?: usual);
    hadoop->jar = g_strdup(settings->streaming_jar) ?: find_jar(hadoop->command);
    if (!hadoop->jar || !g_file_test(hadoop->jar, G_FILE_TEST_IS_REGULAR))
        return fail_null(error, LADLE_ERROR_INVALID,
                         "%s is not here; set hadoop_streaming_jar in the configuration",
                         hadoop->jar ?: "Hadoop's streaming jar");
    return g_steal_pointer(&hadoop);
}

static void end_client(Hadoop *hadoop)
{
    if (!hadoop->client)
        return;
    kill(-hadoop->client, SIGKILL);
    waitpid(hadoop->client, &hadoop->status, 0);
    close(hadoop->output);
    hadoop->client = 0;
}

void hadoop_free(Hadoop *hadoop)
{
    if (!hadoop)
        return;
    end_client(hadoop);
    g_free(hadoop->command);
    g_free(hadoop->jar);
    g_free(hadoop->queue);
    g_strfreev(hadoop->environment);
    g_string_free(hadoop->line, TRUE);
    g_free(hadoop->staging);
    g_free(hadoop->application);
    g_free(hadoop->complaint);
    g_free(hadoop);
}

/* A group of its own keeps a terminal's Ctrl-C from a client that must yet tell the job's id. */
static void prepare_child(void *unused)
{
    sigset_t none;

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(STDOUT_FILENO, STDERR_FILENO);
}

static bool start_client(Hadoop *hadoop, char **command, GError **error)
{
    return g_spawn_async_with_pipes(NULL, command, hadoop->environment,
                                    G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDIN_FROM_DEV_NULL,
                                    prepare_child, NULL, &hadoop->client, NULL, &hadoop->output,
                                    NULL, error) ||
           fail_within(error, "cannot start Hadoop's client: ");
}

static void define(GStrvBuilder *command, const char *name, const char *value)
{
    g_autofree char *assignment = g_strconcat(name, "=", value, NULL);

    if (value)
        g_strv_builder_add_many(command, "-D", assignment, NULL);
}

static void add_file(GStrvBuilder *command, const char *option, const char *path, const char *name)
{
    g_autofree char *uri = g_filename_to_uri(path, NULL, NULL);
    g_autofree char *named = g_strconcat(uri, "#", name, NULL);

    g_strv_builder_add_many(command, option, named, NULL);
}

bool hadoop_submit(Hadoop *hadoop, const Bundle *bundle, const char *name, size_t mappers,
                   GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    g_strv_builder_add_many(builder, hadoop->command, "jar", hadoop->jar, NULL);
    define(builder, "mapreduce.framework.name", "yarn");
    define(builder, "mapreduce.job.name", name);
    define(builder, "mapreduce.job.tags", "ladle");
    define(builder, "mapreduce.job.queuename", hadoop->queue);
    define(builder, "mapreduce.job.credentials.binary", bundle->key);
    /* A second attempt would be harmless, but read the database twice. */
    define(builder, "mapreduce.map.speculative", "false");
    add_file(builder, "-archives", bundle->archive, BUNDLE_NAME);
    add_file(builder, "-files", bundle->job, BUNDLE_JOB);
    /* An empty input makes a mapper, which knows its work by its number. The output, which stays
     * empty, is within each container. So the job has no directory that could be left behind. */
    for (size_t i = 0; i < mappers; i++)
        g_strv_builder_add_many(builder, "-input", "file:///dev/null", NULL);
    g_strv_builder_add_many(builder, "-output", "file:///proc/self/cwd/output", "-outputformat",
                            "org.apache.hadoop.mapred.lib.NullOutputFormat", "-numReduceTasks", "0",
                            "-cmdenv", "GCONV_PATH=" BUNDLE_NAME "/gconv", "-cmdenv",
                            "TZDIR=" BUNDLE_NAME "/zoneinfo", "-mapper", BUNDLE_COMMAND, NULL);

    g_auto(GStrv) command = g_strv_builder_end(builder);
    return start_client(hadoop, command, error);
}

static void take_line(Hadoop *hadoop, const char *raw)
{
    g_autofree char *line = g_strstrip(g_utf8_make_valid(raw, -1));
    const char *job = strstr(line, "Running job: job_");
    bool is_cause = g_regex_match_simple("Exception|Error\\b|failed due to|with state", line, 0, 0);

    if (!*line || g_str_has_prefix(line, "at "))
        return;
    log_event(LOG_DEBUG, "hadoop: %s", line);
    if (!hadoop->staging && strstr(line, "/.staging/job_"))
        hadoop->staging = g_strdup(strrchr(line, ' ') ? strrchr(line, ' ') + 1 : line);
    if (job && !hadoop->application) {
        hadoop->application = g_strconcat("application", strchr(job, '_'), NULL);
        hadoop->complaint_is_cause = false;
    } else if (is_cause || !hadoop->complaint_is_cause) {
        g_free(hadoop->complaint);
        hadoop->complaint = g_steal_pointer(&line);
        hadoop->complaint_is_cause = is_cause;
    }
}

bool hadoop_follow(Hadoop *hadoop, int milliseconds)
{
    gint64 deadline = g_get_monotonic_time() / G_TIME_SPAN_MILLISECOND + milliseconds;
    char text[4096];

    for (gint64 left = milliseconds; hadoop->client && left > 0;
         left = deadline - g_get_monotonic_time() / G_TIME_SPAN_MILLISECOND) {
        if (poll(&(struct pollfd){hadoop->output, POLLIN, 0}, 1, (int)left) <= 0)
            continue;

        ssize_t size = read(hadoop->output, text, sizeof text);
        if (size == 0) {
            /* Without this wait, its status would be that of the signal. */
            waitid(P_PID, hadoop->client, &(siginfo_t){0}, WEXITED | WNOWAIT);
            end_client(hadoop);
        }
        for (ssize_t i = 0; i < size; i++) {
            if (text[i] == '\n') {
                take_line(hadoop, hadoop->line->str);
                g_string_truncate(hadoop->line, 0);
            } else if (hadoop->line->len < MAX_LINE_BYTES) {
                g_string_append_c(hadoop->line, text[i]);
            }
        }
    }
    return hadoop->client != 0;
}

const char *hadoop_application(const Hadoop *hadoop)
{
    return hadoop->application;
}

const char *hadoop_complaint(const Hadoop *hadoop)
{
    return hadoop->complaint ?: "Hadoop's client gave no reason";
}

static void await_client(Hadoop *hadoop, bool until_submitted)
{
    gint64 deadline = g_get_monotonic_time() + PATIENCE_SECONDS * G_TIME_SPAN_SECOND;

    while (!(until_submitted && hadoop->application) && g_get_monotonic_time() < deadline &&
           hadoop_follow(hadoop, CANCEL_POLL_MS))
        continue;
    end_client(hadoop);
}

static bool run_client(Hadoop *hadoop, char **command)
{
    if (!start_client(hadoop, command, NULL))
        return false;
    await_client(hadoop, false);
    return hadoop->status == 0;
}

bool hadoop_kill(Hadoop *hadoop)
{
    if (!hadoop->client)
        return true;
    await_client(hadoop, true);
    if (!hadoop->application)
        return WIFEXITED(hadoop->status);

    /* MapReduce's own command cannot kill a job that still waits in its queue. */
    if (!run_client(hadoop,
                    (char *[]){hadoop->command, "org.apache.hadoop.yarn.client.cli.ApplicationCLI",
                               "application", "-kill", hadoop->application, NULL}))
        return false;

    /* Removing these is left to the job's ApplicationMaster, which has had no chance to. */
    g_autofree char *own = g_strconcat("/.staging/job", strchr(hadoop->application, '_'), NULL);
    if (hadoop->staging && g_str_has_suffix(hadoop->staging, own))
        run_client(hadoop, (char *[]){hadoop->command, "org.apache.hadoop.fs.FsShell", "-rm", "-r",
                                      "-f", "-skipTrash", hadoop->staging, NULL});
    return true;
}
