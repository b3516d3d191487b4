/* The small text files that people write: configuration, options, passwords, tokens.
 * Errors name the file, and never quote it. */
#pragma once

#include "core/bytes.h"
#include "core/error.h"

#define SMALL_FILE_MAX_BYTES (4 << 20)

/* The UTF-8 text of a local file or pipe, without a byte-order mark. Fails with
 * LADLE_ERROR_NOT_FOUND if there is none. */
char *small_file_read(const char *path, GError **error);

/* The same from its bytes. */
char *small_file_text(const char *path, Slice bytes, GError **error);

/* The one line of a password file's text. Blanks are part of it; line ends are not. */
char *small_file_password(const char *path, const char *text, GError **error);
