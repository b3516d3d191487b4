#include "cli/tail_charset.h"

#include "formats/text/charset.h"

bool log_charset_named(const char *name, LogCharset *charset, GError **error)
{
    g_autoptr(json_t) text = json_pack("{s:s*}", "encoding", name);
    const char *encoding;
    gsize size = 0;

    *charset = (LogCharset){.newline = "\n", .unit = 1};
    if (!charset_from_options(text, &encoding, error))
        return false;
    if (!encoding)
        return true;

    g_autofree char *newline = g_convert("\n", 1, name, "UTF-8", NULL, &size, NULL);
    if (!newline || size > sizeof charset->newline ||
        charset_byte_order_mark((Slice){newline, size}, &encoding))
        return fail(error, LADLE_ERROR_INVALID,
                    "--encoding %s has no fixed byte order; name one, as in UTF-16LE", name);
    *charset = (LogCharset){name, .unit = size};
    memcpy(charset->newline, newline, size);
    return true;
}

LogCharset log_charset_of_file(const LogCharset *usual, Slice start)
{
    LogCharset charset = *usual;
    const char *name;
    size_t mark_size = charset_byte_order_mark(start, &name);

    if (mark_size > 0 && log_charset_named(name, &charset, NULL))
        charset.mark_size = mark_size;
    return charset;
}

size_t log_charset_measure_lines(const LogCharset *charset, Slice text, size_t limit)
{
    size_t size = 0, from = 0;

    for (const char *found; limit > 0 && (found = memmem(text.data + from, text.size - from,
                                                         charset->newline, charset->unit));) {
        size_t at = (size_t)(found - text.data);

        from = at + 1;
        if (at % charset->unit == 0) {
            from = size = at + charset->unit;
            limit--;
        }
    }
    return size;
}

GString *log_charset_decode(const LogCharset *charset, const char *lines, size_t *size)
{
    gsize good = *size, decoded_size = 0;
    g_autofree char *decoded =
        g_convert(lines, (gssize)*size, "UTF-8", charset->name, &good, &decoded_size, NULL);

    if (decoded && good == *size)
        return g_string_new_len(decoded, (gssize)decoded_size);

    size_t before = log_charset_measure_lines(charset, (Slice){lines, good}, SIZE_MAX);
    if (before == 0 || before == *size) {
        *size = log_charset_measure_lines(charset, (Slice){lines, *size}, 1) ?: *size;
        return NULL;
    }
    *size = before;
    return log_charset_decode(charset, lines, size);
}
