#include "cli/literals.h"

#include <string.h>

/* The character that a backslash and this letter stand for, or 0. */
static char escaped_character(char letter)
{
    static const char letters[] = "tnrbf\"'\\";
    const char *found = letter ? strchr(letters, letter) : NULL;

    return found ? "\t\n\r\b\f\"'\\"[found - letters] : '\0';
}

static bool parse_code(const char *digits, unsigned base, gunichar *code)
{
    guint64 value = 0;
    bool parsed = g_ascii_string_to_unsigned(digits, base, 0, 0xffff, &value, NULL);

    *code = (gunichar)value;
    return parsed && g_unichar_validate(*code);
}

/* What follows a backslash, if that is all one escape. */
static bool parse_escape(const char *text, gunichar *code)
{
    if (g_ascii_strncasecmp(text, "0x", 2) == 0)
        return parse_code(text + 2, 16, code);
    if (text[0] == 'x' || text[0] == 'u')
        return parse_code(text + 1, 16, code);
    if (g_ascii_isdigit(text[0]))
        return parse_code(text, 8, code);
    *code = (gunichar)escaped_character(text[0]);
    return *code && !text[1];
}

char *literal_character(const char *text, bool *cut, GError **error)
{
    gunichar code = g_utf8_get_char(text);
    bool is_escape = text[0] == '\\' && text[1];

    if (!text[0] || (is_escape && !parse_escape(text + 1, &code)))
        return fail_null(error, LADLE_ERROR_INVALID,
                         "\"%s\" is not a character; write one, or \\t, \\n, \\001 or \\0x1f",
                         text);
    *cut = !is_escape && *g_utf8_next_char(text);
    return g_ucs4_to_utf8(&code, 1, NULL, NULL, NULL);
}

/* The length of the Java escape that `text`, after a backslash, starts with; or 0. */
static size_t java_escape_size(const char *text)
{
    size_t octal_digits = strspn(text, "01234567");

    if (octal_digits > 0)
        return MIN(octal_digits, text[0] <= '3' ? 3U : 2U);
    if (text[0] == 'u')
        return strspn(text + 1, "0123456789abcdefABCDEF") >= 4 ? 5 : 0;
    return escaped_character(text[0]) ? 1 : 0;
}

char *literal_java_string(const char *text)
{
    GString *out = g_string_new(NULL);

    while (*text) {
        size_t size = *text == '\\' ? java_escape_size(text + 1) : 0;
        g_autofree char *escape = g_strndup(text + 1, size);
        gunichar code;

        if (size > 0 && parse_escape(escape, &code) && code) {
            g_string_append_unichar(out, code);
            text += size + 1;
        } else {
            g_string_append_c(out, *text++);
        }
    }
    return g_string_free(out, FALSE);
}

bool literal_unquote(char *text, char quote)
{
    size_t size = strlen(text);

    if (size < 2 || text[0] != quote || strchr(text + 1, quote) != text + size - 1)
        return false;
    memmove(text, text + 1, size - 2);
    text[size - 2] = '\0';
    return true;
}

static void unquote_name(char *name)
{
    if (!literal_unquote(name, '"'))
        literal_unquote(name, '`');
}

static size_t item_size(const char *text)
{
    size_t size = 0;
    int depth = 0;
    char quote = '\0';

    for (; text[size] && (text[size] != ',' || quote || depth > 0); size++) {
        if (quote ? text[size] == quote : text[size] == '"' || text[size] == '`')
            quote ^= text[size];
        else if (!quote)
            depth += (text[size] == '(') - (text[size] == ')');
    }
    return size;
}

json_t *literal_list(const char *text, GError **error)
{
    g_autoptr(json_t) list = json_array();

    while (*text) {
        size_t size = item_size(text);
        g_autofree char *item = g_strstrip(g_strndup(text, size));

        unquote_name(item);
        if (*item)
            json_array_append_new(list, json_string(item));
        text += size + (text[size] == ',');
    }
    if (json_array_size(list) == 0)
        return fail_null(error, LADLE_ERROR_INVALID, "the list is empty");
    return g_steal_pointer(&list);
}

json_t *literal_map(const char *text, GError **error)
{
    g_autoptr(json_t) items = literal_list(text, error);
    g_autoptr(json_t) map = json_object();
    size_t index;
    json_t *item;

    json_array_foreach (items, index, item) {
        g_auto(GStrv) sides = g_strsplit(json_string_value(item), "=", 2);
        g_autofree char *value = g_uri_unescape_string(sides[1], NULL);

        if (!value || !*g_strstrip(value) || !*g_strstrip(sides[0]))
            return fail_null(error, LADLE_ERROR_INVALID, "\"%s\" is not of the form NAME=VALUE",
                             json_string_value(item));
        unquote_name(sides[0]);
        json_object_set_new(map, sides[0], json_lenient_string(value));
    }
    return items ? g_steal_pointer(&map) : NULL;
}
