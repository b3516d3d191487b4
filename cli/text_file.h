/* The small text files that flags name: options, passwords, connection parameters. */
#pragma once

#include "core/store.h"

/* As small_file_read, from a store. */
char *text_file_read_stored(Store *store, const char *path, GError **error);

/* Appends the arguments of one of Sqoop's options files, as new strings. */
bool options_file_read(const char *path, GPtrArray *words, GError **error);

/* A Java properties file, as an object of strings. */
json_t *properties_file_read(const char *path, GError **error);
