#include "clients/mysql/writers.h"

/* The server answers from a copy, which it renews only once nobody has read it for this long. */
#define COPY_IDLE_MS 100
#define RENEWAL_TRIES 25
/* A transaction that has not written has no id, or one from here on. */
#define FIRST_READER_ID "281474976710656"

enum {
    STATEMENT_THREAD,
    STATEMENT_START,
    STATEMENT_NOW
};

enum {
    TRANSACTION_THREAD,
    TRANSACTION_ID,
    TRANSACTION_IS_THIS
};

/* In this order: a statement that ends before the one is read shows as a transaction in the other.
 */
typedef struct {
    json_t *statements;
    json_t *transactions; /* NULL if they cannot be seen */
    const char *why_not;
} Activity;

static void activity_clear(Activity *activity)
{
    json_decref(activity->statements);
    json_decref(activity->transactions);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Activity, activity_clear)

/* The copy is new if it has this very query in it. Gives JSON's null if not. */
static json_t *read_transactions(MySession *my, GError **error)
{
    g_autofree char *token = g_uuid_string_random();
    g_autoptr(json_t) rows =
        my_run(my, error, "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY")
            ? my_ask(my,
                     "SELECT trx_mysql_thread_id, trx_id, LOCATE($1, trx_query) FROM "
                     "information_schema.innodb_trx WHERE trx_mysql_thread_id = CONNECTION_ID() OR "
                     "(trx_id + 0 > 0 AND trx_id + 0 < " FIRST_READER_ID ")",
                     WORDS(token), error)
            : NULL;

    if (!my_run(my, rows ? error : NULL, "ROLLBACK") || !rows)
        return NULL;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        if (sql_cell_integer(rows, i, TRANSACTION_IS_THIS, 0) > 0) {
            json_array_remove(rows, i);
            return g_steal_pointer(&rows);
        }
    }
    return json_null();
}

static bool look(MySession *my, Activity *activity, GError **error)
{
    g_autoptr(GError) cause = NULL;

    activity->statements = my_query(
        my,
        "SELECT id, UNIX_TIMESTAMP() - time, UNIX_TIMESTAMP() FROM information_schema.processlist "
        "WHERE info IS NOT NULL AND id <> CONNECTION_ID()",
        error);
    for (int i = 0; activity->statements && i < RENEWAL_TRIES; i++) {
        json_t *rows = read_transactions(my, &cause);

        if (!rows) {
            activity->why_not = "the account lacks the right PROCESS";
            return error_forgive(&cause, LADLE_ERROR_DENIED, error);
        }
        if (json_is_array(rows)) {
            activity->transactions = rows;
            return true;
        }
        if (!cancel_sleep(my->sql.session.cancel,
                          COPY_IDLE_MS + 5 + g_random_int_range(0, 20 * (i + 1)), error))
            return false;
    }
    activity->why_not = "another session reads information_schema.innodb_trx so often that the "
                        "server never renews it";
    return activity->statements != NULL;
}

static json_t *transaction_at(const Activity *activity, size_t row)
{
    return json_array_get(json_array_get(activity->transactions, row), TRANSACTION_ID);
}

bool my_find_writers(MySession *my, Watermark *mark, GError **error)
{
    g_auto(Activity) activity = {0};

    if (!look(my, &activity, error))
        return false;
    mark->writers = json_array();
    if (!activity.transactions) {
        mark->blind = mark->blind ?: g_strdup(activity.why_not);
        return true;
    }
    for (size_t i = 0; i < json_array_size(activity.statements); i++)
        json_array_append_new(
            mark->writers,
            json_pack("{s:I, s:I}", "thread",
                      (json_int_t)sql_cell_integer(activity.statements, i, STATEMENT_THREAD, 0),
                      "since",
                      (json_int_t)sql_cell_integer(activity.statements, i, STATEMENT_NOW, 0)));
    for (size_t i = 0; i < json_array_size(activity.transactions); i++)
        json_array_append(mark->writers, transaction_at(&activity, i));
    return true;
}

/* Times are in whole seconds, so a statement that started just later may count as that one. */
static bool is_running(const Activity *activity, const json_t *writer)
{
    for (size_t i = 0; i < json_array_size(activity->statements); i++)
        if (sql_cell_integer(activity->statements, i, STATEMENT_THREAD, 0) ==
            json_get_integer(writer, "thread", -1))
            return sql_cell_integer(activity->statements, i, STATEMENT_START, 0) <=
                   json_get_integer(writer, "since", 0) + 1;
    return false;
}

/* An XA transaction that is prepared may have left its thread. */
static bool continues(const Activity *activity, size_t row, const json_t *writer)
{
    int64_t thread = sql_cell_integer(activity->transactions, row, TRANSACTION_THREAD, 0);

    return json_is_object(writer) ? thread == 0 || thread == json_get_integer(writer, "thread", -1)
                                  : json_equal(writer, transaction_at(activity, row));
}

json_t *my_writers_still_open(Session *session, const json_t *writers, GError **error)
{
    g_auto(Activity) activity = {0};
    size_t index;
    json_t *writer;

    if (json_array_size(writers) > 0 && !look(my_session(session), &activity, error))
        return NULL;
    if (!activity.transactions)
        return json_deep_copy(writers);

    json_t *open = json_array();
    json_array_foreach (writers, index, writer)
        if (is_running(&activity, writer))
            json_array_append(open, writer);
    for (size_t i = 0; i < json_array_size(activity.transactions); i++) {
        bool found = false;

        json_array_foreach (writers, index, writer)
            found |= continues(&activity, i, writer);
        if (found)
            json_array_append(open, transaction_at(&activity, i));
    }
    return open;
}
