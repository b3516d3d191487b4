/* The character set of a log, in which its lines are found and from which they are decoded. */
#pragma once

#include "core/bytes.h"
#include "core/error.h"

typedef struct {
    const char *name; /* NULL: the bytes are sent as they are */
    char newline[4];
    size_t unit;      /* the size of `newline`; every character starts at a multiple of it */
    size_t mark_size; /* of the file's byte-order mark */
} LogCharset;

/* `name` may be NULL, and must outlive the result. */
bool log_charset_named(const char *name, LogCharset *charset, GError **error);

/* That of the byte-order mark in a file's first four bytes, or else `usual`. */
LogCharset log_charset_of_file(const LogCharset *usual, Slice start);

/* How many bytes of the text are whole lines, up to `limit` of those. */
size_t log_charset_measure_lines(const LogCharset *charset, Slice text, size_t limit);

/* The UTF-8 of the lines before the first that is not in the character set; `size` then ends with
 * the last of them. If there are none it is NULL, and `size` ends with the bad line. */
GString *log_charset_decode(const LogCharset *charset, const char *lines, size_t *size);
