#include "cli/text_file.h"

#include "cli/literals.h"
#include "core/small_file.h"

char *text_file_read_stored(Store *store, const char *path, GError **error)
{
    g_autoptr(GString) bytes = store_read_all(store, path, SMALL_FILE_MAX_BYTES, error);

    return bytes ? small_file_text(path, (Slice){bytes->str, bytes->len}, error) : NULL;
}

/* The trimmed lines that are neither blank nor start with one of `comment_marks`. A backslash at
 * the end of a line joins the next to it. */
static GStrv read_logical_lines(const char *path, const char *comment_marks, GError **error)
{
    g_autofree char *text = small_file_read(path, error);
    if (!text)
        return NULL;

    g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", -1);
    g_autoptr(GStrvBuilder) logical = g_strv_builder_new();
    g_autoptr(GString) pending = g_string_new(NULL);

    for (char **line = lines; *line; line++) {
        if (!*g_strstrip(*line) || strchr(comment_marks, **line))
            continue;
        g_string_append(pending, *line);
        if (pending->str[pending->len - 1] == '\\') {
            g_string_truncate(pending, pending->len - 1);
        } else {
            g_strv_builder_add(logical, pending->str);
            g_string_truncate(pending, 0);
        }
    }
    if (pending->len > 0)
        return fail_null(error, LADLE_ERROR_INVALID,
                         "cannot read %s: its last line ends in a backslash, but nothing follows",
                         path);
    return g_strv_builder_end(logical);
}

/* Sqoop takes the outer quotes off whatever is between them, as in "name = "x"". */
static char *without_outer_quotes(const char *line)
{
    size_t size = strlen(line);
    bool quoted = size >= 2 && strchr("\"'", line[0]) && line[size - 1] == line[0];

    return quoted ? g_strndup(line + 1, size - 2) : g_strdup(line);
}

bool options_file_read(const char *path, GPtrArray *words, GError **error)
{
    g_auto(GStrv) lines = read_logical_lines(path, "#", error);

    for (char **line = lines; line && *line; line++) {
        /* People put a flag and its value on one line. */
        int flag_size = **line == '-' ? (int)strcspn(*line, "= \t") : 0;
        const char *rest = *line + flag_size;

        if (flag_size == 0 || !*rest || !g_ascii_isalpha((*line)[strspn(*line, "-")])) {
            g_ptr_array_add(words, without_outer_quotes(*line));
            continue;
        }
        g_autofree char *value = without_outer_quotes(rest + 1 + strspn(rest + 1, " \t"));
        g_ptr_array_add(words, g_strdup_printf("%.*s=%s", flag_size, *line, value));
    }
    return lines != NULL;
}

json_t *properties_file_read(const char *path, GError **error)
{
    g_auto(GStrv) lines = read_logical_lines(path, "#!", error);
    json_t *properties = lines ? json_object() : NULL;

    for (char **line = lines; line && *line; line++) {
        size_t name_size = strcspn(*line, "=: \t");
        const char *rest = *line + name_size + strspn(*line + name_size, " \t");

        rest += *rest == '=' || *rest == ':';
        g_autofree char *name = g_strndup(*line, name_size);
        g_autofree char *value = literal_java_string(rest + strspn(rest, " \t"));
        json_object_set_new(properties, name, json_string(value));
    }
    return properties;
}
