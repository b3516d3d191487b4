/* Batches as the data of COPY FROM, without its header and trailer. */
#pragma once

#include "clients/postgres/load_table.h"

typedef enum {
    PG_FORM_BINARY,
    PG_FORM_EITHER, /* arrays come as text, which is needed only where they are no lists */
    PG_FORM_TEXT,   /* some values are the server's text */
} PgForm;

/* The format of COPY in which these values can travel. */
PgForm pg_copy_form(const PgLoadTable *table, const size_t *columns, const Type *offered,
                    size_t count);

/* As Load.open_encoder, for parcels of those layouts, of which one may be -1. Given both, it turns
 * to text once a value needs it. */
RowEncoder *pg_encoder_new(const PgLoadTable *table, const size_t *columns, const Type *offered,
                           size_t count, int binary_layout, int text_layout);
