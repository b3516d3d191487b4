/* Reads a family's rows in the order of their keys, each once and whole. */
#pragma once

#include "clients/hbase/family.h"

typedef struct HbaseScanner HbaseScanner;

/* The rows from `start` to before `end`, where "" is the table's end. Their keys must be text. */
HbaseScanner *hbase_scan_range(const HbaseFamily *family, const char *start, const char *end,
                               bool keys_only, const Cancel *cancel);

/* The rows with these keys, a list of GString. A gateway that fails may leave some out. */
HbaseScanner *hbase_scan_keys(const HbaseFamily *family, const GList *keys, const Cancel *cancel);

/* Gives a row, borrowed until the next call, or NULL at the end. */
bool hbase_scanner_next(HbaseScanner *scanner, const Hbase__Row **row, GError **error);

void hbase_scanner_free(HbaseScanner *scanner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HbaseScanner, hbase_scanner_free)

bool hbase_family_is_empty(const HbaseFamily *family, bool *empty, const Cancel *cancel,
                           GError **error);
