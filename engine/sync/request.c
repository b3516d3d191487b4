#include "engine/sync/request.h"

#include "engine/sync/log.h"

const Option incremental_options[] = {
    {"method", OPTION_STRING,
     .help = "How changes are found: append, lastmodified, diff, trigger, log"},
    {"column", OPTION_STRING, .help = "The column that grows, for append and lastmodified"},
    {"key", OPTION_STRING | OPTION_LIST,
     .help = "The columns that tell rows apart (the primary key)"},
    {"last_value", OPTION_STRING | OPTION_INTEGER, .minimum = INT64_MIN, .maximum = INT64_MAX,
     .help = "Where to start in that column, if the directory has no position yet"},
    {"overlap", OPTION_INTEGER, .maximum = INT64_MAX / MICROS_PER_SECOND,
     .help = "How far below its highest value that column can still get one; seconds for times"},
    {"check", OPTION_BOOLEAN,
     .help = "Count the source's rows in each run, to notice those that this column hides (true)"},
    {"merge", OPTION_BOOLEAN,
     .help = "Keep one current row per key; false keeps every change (true if there is a key)"},
    {"publication", OPTION_STRING,
     .help = "For log on PostgreSQL, a publication that has the tables (one that Ladle makes)"},
    {0},
};

const SyncMethod *sync_request_method(const json_t *incremental, GError **error)
{
    const char *name = json_get_string(incremental, "method", "");
    g_autoptr(GString) known = g_string_new(NULL);

    for (const SyncMethod *const *method = sync_methods; *method; method++) {
        if (g_ascii_strcasecmp((*method)->name, name) == 0)
            return *method;
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", (*method)->name);
    }
    return fail_null(error, LADLE_ERROR_INVALID, "\"incremental.method\" must be one of: %s",
                     known->str);
}

static bool check_incremental(const json_t *request, const json_t *incremental, GError **error)
{
    const SyncMethod *method = sync_request_method(incremental, error);
    bool has_column = json_object_get(incremental, "column");

    if (!method)
        return false;
    if (json_object_get(request, "source"))
        return fail(error, LADLE_ERROR_INVALID,
                    "\"incremental\" reads a database; to merge files, use \"merge_onto\"");
    if (method->needs_column && !has_column)
        return fail(error, LADLE_ERROR_INVALID, "the method %s needs \"incremental.column\"",
                    method->name);
    if (!method->needs_column && (has_column || json_object_get(incremental, "last_value") ||
                                  json_object_get(incremental, "check")))
        return fail(error, LADLE_ERROR_INVALID,
                    "the method %s takes none of \"column\", \"last_value\" and \"check\"",
                    method->name);
    if (method != &log_method && json_object_get(incremental, "publication"))
        return fail(error, LADLE_ERROR_INVALID, "\"publication\" is only for the method log");
    if (json_object_get(request, "inline_lob_limit") ||
        g_str_equal(json_get_string(request, "mode", ""), "replace_partitions"))
        return fail(error, LADLE_ERROR_INVALID,
                    "\"incremental\" goes with neither \"inline_lob_limit\" nor the mode "
                    "replace_partitions; leave those out");
    return true;
}

bool sync_request_check(const json_t *request, GError **error)
{
    const json_t *incremental = json_object_get(request, "incremental");
    bool merges = json_object_get(request, "merge_onto");

    if (merges ? !json_object_get(request, "source")
               : json_object_get(request, "merge_key") != NULL)
        return fail(error, LADLE_ERROR_INVALID,
                    "to merge files, give \"source\", the newer, \"merge_onto\", the older, and "
                    "\"merge_key\"; a refresh takes \"incremental.key\"");
    return !incremental || check_incremental(request, incremental, error);
}

GArray *sync_request_key(const json_t *names, const Schema *schema, const char *option,
                         GError **error)
{
    g_autoptr(GArray) key = g_array_new(FALSE, FALSE, sizeof(size_t));
    size_t count = json_is_string(names) ? 1 : json_array_size(names);

    for (size_t i = 0; i < count; i++) {
        const json_t *name = json_is_string(names) ? names : json_array_get(names, i);
        gssize index = schema_require(schema, json_string_value(name), option, error);

        if (index < 0)
            return NULL;
        g_array_append_val(key, index);
    }
    for (size_t position = 1; !names && position <= schema->count; position++)
        for (size_t i = 0; i < schema->count; i++)
            if (schema->fields[i].key_position == (int)position)
                g_array_append_val(key, i);
    return g_steal_pointer(&key);
}
