/* Hive's "column=value" directories. */
#pragma once

#include "core/bytes.h"
#include "core/partition_null.h"
#include "core/schema.h"

/* Appends a column's name or a value, with Hive's %XX for what a directory's name cannot hold. */
void partition_escape(GString *out, Slice text);

/* Appends "column=", in a form that readers do not take for a hidden directory. */
void partition_append_column(GString *out, const char *name);

/* Whether a directory's own name has that form. */
bool partition_is_directory(const char *name);

/* The column of such a name, and its value, which is NULL for NULL. */
char *partition_parse(const char *name, GString **value);

/* Whether a partition column is the day or month of a column that the files hold themselves. */
bool partition_is_derived(const Field *field);
