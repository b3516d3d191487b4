#include "cli/request.h"

#include <string.h>

#include "cli/console.h"
#include "cli/literals.h"

/* The object that holds a field, which is made if need be. Moves `field` to its last part. */
static json_t *parent_of(json_t *request, const char **field)
{
    const char *dot = strchr(*field, '.');
    if (!dot)
        return request;

    g_autofree char *name = g_strndup(*field, (size_t)(dot - *field));
    if (!json_object_get(request, name))
        json_object_set_new(request, name, json_object());
    *field = dot + 1;
    return json_object_get(request, name);
}

void request_set(json_t *request, const char *field, json_t *value)
{
    json_t *parent = parent_of(request, &field);
    json_object_set_new(parent, field, value);
}

void request_default(json_t *request, const char *field, json_t *value)
{
    json_t *parent = parent_of(request, &field);

    if (!json_object_get(parent, field))
        json_object_set(parent, field, value);
    json_decref(value);
}

bool request_reads_files(const Arguments *arguments)
{
    return arguments->command->bit & (FOR_EXPORT | FOR_CAT) || argument(arguments, "source");
}

static json_t *number_value(const char *text, GError **error)
{
    g_autofree char *digits = g_strstrip(g_strdup(text));
    gint64 number;

    if (!g_ascii_string_to_signed(digits, 10, 0, G_MAXINT64, &number, NULL))
        return fail_null(error, LADLE_ERROR_INVALID, "\"%s\" is not a whole number", text);
    return json_integer(number);
}

static json_t *character_value(const Flag *flag, const char *text, GError **error)
{
    bool cut = false;
    bool is_crlf = g_str_equal(text, "\\r\\n") || g_str_equal(text, "\r\n");
    g_autofree char *character = is_crlf ? g_strdup("\r\n") : literal_character(text, &cut, error);

    if (cut)
        console_warn("--%s takes one character; as in Sqoop, \"%s\" counts as \"%s\"", flag->name,
                     text, character);
    return character ? json_string(character) : NULL;
}

static json_t *flag_value(const Flag *flag, const char *text, GError **error)
{
    g_autofree char *unescaped = NULL;

    switch (flag->kind) {
    case FLAG_NUMBER:
        return number_value(text, error);
    case FLAG_SWITCH:
        return json_true();
    case FLAG_SWITCH_LIST:
        return *text ? literal_list(text, error) : json_true();
    case FLAG_LIST:
        return literal_list(text, error);
    case FLAG_MAP:
        return literal_map(text, error);
    case FLAG_CHARACTER:
        return character_value(flag, text, error);
    case FLAG_JAVA_STRING:
        unescaped = literal_java_string(text);
        return json_string(unescaped);
    case FLAG_NAME:
        unescaped = g_strdup(text);
        literal_unquote(unescaped, '`');
        text = unescaped;
        G_GNUC_FALLTHROUGH;
    default:
        /* An unset shell variable must not come to mean the home directory. */
        return *text ? json_string(text)
                     : fail_null(error, LADLE_ERROR_INVALID, "its value is empty");
    }
}

static bool apply_flag(const Flag *flag, const char *text, json_t *request, GError **error)
{
    g_autoptr(json_t) constants = flag->sets ? json_loads(flag->sets, 0, NULL) : NULL;

    json_object_update_recursive(request, constants);
    if (!flag->field || flag->kind == FLAG_OWN)
        return true;

    json_t *value = flag_value(flag, text, error);
    if (!value)
        return fail_within(error, "%s%s: ", flag_dashes(flag->name), flag->name);
    request_set(request, flag->field, value);
    return true;
}

/* Sqoop passes over an empty --where, and over the --input flags when it reads no files. */
static bool applies(const Arguments *arguments, const Flag *flag)
{
    const char *value = argument(arguments, flag->name);

    return flag->commands & arguments->command->bit && value &&
           (*value || !g_str_equal(flag->name, "where")) &&
           (request_reads_files(arguments) || !g_str_has_prefix(flag->name, "input-"));
}

/* Two flags for one field conflict, but for those of `text`, which are meant to override. */
static bool check_rivals(const Arguments *arguments, const Flag *flag, GError **error)
{
    if (!flag->field || g_str_has_prefix(flag->field, "text."))
        return true;
    FOR_EACH_FLAG (other)
        if (other > flag && applies(arguments, other) && g_strcmp0(other->field, flag->field) == 0)
            return arguments_exclude(arguments, flag->name, other->name, error);
    return true;
}

/* Where text becomes text, the flags for reading are about the source alone. */
static bool spells_source(const Arguments *arguments, const Flag *flag)
{
    if (!argument(arguments, "source") || argument(arguments, "onto") || !flag->field ||
        !g_str_has_prefix(flag->field, "text."))
        return false;
    FOR_EACH_FLAG (other)
        if (g_strcmp0(other->field, "format") == 0 && applies(arguments, other) &&
            !g_str_equal(other->name, "as-textfile") && !g_str_equal(other->name, "as-csv"))
            return false;
    return g_str_has_prefix(flag->name, "input-") || !(flag->commands & FOR_IMPORT_ALL);
}

json_t *request_from_flags(const Arguments *arguments, GError **error)
{
    g_autoptr(json_t) request = json_object();
    g_autoptr(json_t) of_source = json_object();

    FOR_EACH_FLAG (flag)
        if (applies(arguments, flag) &&
            (!check_rivals(arguments, flag, error) ||
             !apply_flag(flag, argument(arguments, flag->name),
                         spells_source(arguments, flag) ? of_source : request, error)))
            return NULL;
    json_object_set(request, "source_text", json_object_get(of_source, "text"));
    return g_steal_pointer(&request);
}

/* A field that is an ordinary word counts only in quotes, or before a quoted value. */
static bool message_names_field(const char *message, const char *field)
{
    const char *last = strchr(field, '.') ? strchr(field, '.') + 1 : field;
    g_autofree char *lower = g_ascii_strdown(message, -1);

    /* Hive and HBase have a "table" and a "connection" of their own. */
    if ((g_str_has_prefix(field, "hive.") && !strstr(lower, "hive")) ||
        (g_str_has_prefix(field, "hbase.") && !strstr(lower, "hbase")))
        return false;

    g_autofree char *pattern =
        strchr(last, '_')
            ? g_strdup_printf("\\b%s\\b", last)
            : g_strdup_printf("\"%s\"|\\btext\\.%s\\b|\\b([Ss]et|[Uu]se|or|with) %s (to )?[\"{]",
                              last, last, last);

    return g_regex_match_simple(pattern, message, 0, 0);
}

char *request_flag_hint(const Arguments *arguments, const char *message)
{
    GString *hint = g_string_new(NULL);
    const char *previous = NULL;

    FOR_EACH_FLAG (flag) {
        bool for_reading = g_str_has_prefix(flag->name, "input-");

        if (!(flag->commands & arguments->command->bit) || !flag->field ||
            (for_reading && (!request_reads_files(arguments) || !strstr(flag->name, "null"))) ||
            !message_names_field(message, flag->field))
            continue;
        if (g_strcmp0(previous, flag->field) == 0)
            g_string_append_printf(hint, " or --%s", flag->name);
        else
            g_string_append_printf(hint, "%s %s is --%s", previous ? ";" : " (Here", flag->field,
                                   flag->name);
        previous = flag->field;
    }
    g_string_append(hint, previous ? ".)" : "");
    return g_string_free(hint, FALSE);
}
