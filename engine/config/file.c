/* The configuration file. GKeyFile will not do: it quotes bad lines, passwords included, in its
 * errors, gives no line numbers, and lets a repeated key win silently. */
#include "engine/config/settings.h"

#include "core/small_file.h"

#define KEY_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-"

typedef struct {
    Config *config;
    const char *directory;
    const SectionKind *kind;
    void *target;
    GHashTable *assigned; /* the addresses of the fields that have been set */
} Parser;

static bool is_comment(const char *text)
{
    return *text == '#' || *text == ';';
}

static bool is_blank_or_comment(const char *text)
{
    text += strspn(text, " \t");
    return !*text || is_comment(text);
}

/* `line` follows the opening bracket. */
static bool read_heading(Parser *parser, char *line, GError **error)
{
    static const SectionKind *const kinds[] = {&service_section, &connection_section,
                                               &store_section, &webhook_section};
    char *end = strchr(line, ']');

    if (!end || !is_blank_or_comment(end + 1))
        return fail(error, LADLE_ERROR_INVALID, "a section's heading must end with ]");
    *end = '\0';
    g_strstrip(g_strdelimit(line, "\t\"'.:", ' '));

    size_t length = strcspn(line, " ");
    const char *name = line + length + strspn(line + length, " ");
    line[length] = '\0';
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (!g_ascii_strcasecmp(line, kinds[i]->name) && !*name == (kinds[i] == &service_section)) {
            if (name[strspn(name, KEY_CHARACTERS)])
                return fail(error, LADLE_ERROR_INVALID,
                            "a %s's name takes only letters, digits, _ and -", kinds[i]->name);
            parser->kind = kinds[i];
            parser->target = kinds[i]->target(parser->config, name);
            return true;
        }
    }
    return fail(
        error, LADLE_ERROR_INVALID,
        "unknown section; write [service], [connection NAME], [store NAME] or [webhook NAME]");
}

/* Takes off quotes and a trailing comment, in place. */
static char *bare_value(const Setting *setting, char *value, GError **error)
{
    if (*value == '"' || *value == '\'') {
        char *end = strchr(value + 1, *value);
        if (!end || !is_blank_or_comment(end + 1))
            return fail_null(error, LADLE_ERROR_INVALID,
                             "the quotes of \"%s\" do not pair up; put a value that holds one kind "
                             "of quote inside the other",
                             setting->key);
        *end = '\0';
        return value + 1;
    }
    for (char *c = value; *c; c++) {
        if (is_comment(c) && (c == value || g_ascii_isspace(c[-1]))) {
            if (setting->kind == SETTING_SECRET)
                return fail_null(error, LADLE_ERROR_INVALID,
                                 "\"%s\" may or may not end in a comment; put its value in quotes",
                                 setting->key);
            *c = '\0';
            break;
        }
    }
    return g_strchomp(value);
}

static bool read_assignment(Parser *parser, char *line, GError **error)
{
    char *separator = line + strspn(line, KEY_CHARACTERS " \t");

    if (separator == line || (*separator != '=' && *separator != ':') ||
        g_str_has_prefix(separator, "://"))
        return fail(error, LADLE_ERROR_INVALID,
                    "expected key = value, a [section], or a comment that starts with #");
    *separator = '\0';

    const Setting *setting = setting_find(parser->kind, g_strchomp(line), error);
    const char *value = setting ? bare_value(setting, g_strchug(separator + 1), error) : NULL;
    if (!value)
        return false;
    if (!g_hash_table_add(parser->assigned, G_STRUCT_MEMBER_P(parser->target, setting->offset)))
        return fail(error, LADLE_ERROR_INVALID, "\"%s\" is set twice for this %s; remove one",
                    setting->key, parser->kind->name);
    return !*value || setting_apply(setting, parser->target, value, parser->directory, error);
}

static bool read_line(Parser *parser, char *line, GError **error)
{
    if (is_blank_or_comment(line))
        return true;
    return *line == '[' ? read_heading(parser, line + 1, error)
                        : read_assignment(parser, line, error);
}

bool config_read_file(Config *config, const char *path, GError **error)
{
    g_autofree char *saved = small_file_read(path, error);

    if (!saved)
        return fail_within(error, "the configuration: ");

    /* Text that is pasted from a page often has no-break spaces. */
    g_auto(GStrv) pieces = g_strsplit(saved, "\u00A0", -1);
    g_autofree char *text = g_strjoinv(" ", pieces);
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *directory = g_path_get_dirname(absolute);
    g_autoptr(GHashTable) assigned = g_hash_table_new(NULL, NULL);
    Parser parser = {config, directory, &service_section, config, assigned};
    char *line = text;

    for (int number = 1; *line; number++) {
        char *end = line + strcspn(line, "\r\n");
        char *next = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');

        *end = '\0';
        if (!read_line(&parser, g_strstrip(line), error))
            return fail_within(error, "%s, line %d: ", path, number);
        line = next;
    }
    return true;
}
