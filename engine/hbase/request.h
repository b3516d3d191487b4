/* The `hbase` of an import or an export. */
#pragma once

#include "clients/hbase/family.h"
#include "core/options.h"
#include "engine/resources.h"

/* Between the parts of a composite row key, as in Sqoop. */
#define ROW_KEY_SEPARATOR '_'

/* The empty cell in each row of a refresh that sees deletes, by which a reload tells its own rows
 * from other writers'. */
#define OWN_ROW_QUALIFIER "_ladle"

extern const Option hbase_import_options[];
extern const Option hbase_export_options[];

/* Each passes a request that has no `hbase`. */
bool hbase_check_import(const Resources *resources, const json_t *request, GError **error);
bool hbase_check_export(const Resources *resources, const json_t *request, GError **error);

/* The HBase table: the one that is named, or else the request's own without its schema. */
const char *hbase_request_table(const json_t *request);

/* These two are for a request that has passed. */
Database *hbase_request_database(const Resources *resources, const json_t *request);
HbaseFamily *hbase_request_open(const Resources *resources, const json_t *request,
                                const Cancel *cancel, GError **error);

/* The indexes of the columns that make the row key: those named, or else the primary key. */
GArray *hbase_request_key(const json_t *request, const Schema *columns, GError **error);

/* Where in the store a refresh of the family keeps its position and its undelivered changes. */
char *hbase_position_directory(const json_t *request, const HbaseFamily *family);
