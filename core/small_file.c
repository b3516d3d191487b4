#include "core/small_file.h"

#include <errno.h>
#include <stdio.h>

#define BYTE_ORDER_MARK "\uFEFF"

char *small_file_text(const char *path, Slice bytes, GError **error)
{
    const char *end;

    if (bytes.size > SMALL_FILE_MAX_BYTES)
        return fail_null(error, LADLE_ERROR_TOO_LARGE, "cannot read %s: it is larger than %d MiB",
                         path, SMALL_FILE_MAX_BYTES >> 20);
    if (!g_utf8_validate_len(bytes.data, bytes.size, &end))
        return fail_null(error, LADLE_ERROR_INVALID,
                         "cannot read %s: byte %td is not UTF-8 text; save the file as UTF-8", path,
                         end - bytes.data + 1);

    g_autofree char *text = g_strndup(bytes.data, bytes.size);
    return g_strdup(text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0));
}

char *small_file_read(const char *path, GError **error)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    FILE *file = fopen(path, "re");

    while (file && !feof(file) && !ferror(file) && bytes->len <= SMALL_FILE_MAX_BYTES)
        bytes->len += fread(bytes_reserve(bytes, BUFSIZ), 1, BUFSIZ, file);

    int problem = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (problem)
        return fail_null(error, problem == ENOENT ? LADLE_ERROR_NOT_FOUND : LADLE_ERROR_INVALID,
                         "cannot read %s: %s", path, g_strerror(problem));
    return small_file_text(path, (Slice){bytes->str, bytes->len}, error);
}

char *small_file_password(const char *path, const char *text, GError **error)
{
    const char *start = text + strspn(text, "\r\n");
    size_t size = strcspn(start, "\r\n");

    if (size == 0)
        return fail_null(error, LADLE_ERROR_INVALID, "%s is empty", path);
    if (start[size + strspn(start + size, " \t\r\n")])
        return fail_null(error, LADLE_ERROR_INVALID,
                         "%s has several lines; it must hold the password alone", path);
    return g_strndup(start, size);
}
