/* What binlog.c and binlog_transaction.c share. */
#pragma once

#include "clients/mysql/binlog_rows.h"

typedef enum {
    EVENT_UNKNOWN,
    EVENT_IDLE,      /* changes no row */
    EVENT_HEARTBEAT, /* likewise, and is not in the file */
    EVENT_FORMAT,
    EVENT_ROTATE,
    EVENT_GTID, /* starts every transaction, whether or not it has an id */
    EVENT_MARIADB_GTID,
    EVENT_QUERY,
    EVENT_COMPRESSED_QUERY,
    EVENT_LOAD,
    EVENT_INCIDENT,
    EVENT_MAP,
    EVENT_ROWS,
    EVENT_XA_PREPARE,
    EVENT_PAYLOAD,
} EventKind;

typedef struct {
    EventKind kind;
    RowsForm form;
} EventType;

extern const EventType binlog_event_types[256];

typedef struct {
    uint8_t type;
    uint16_t flags;
    Slice body;
} Event;

typedef struct Prepared Prepared;

struct Binlog {
    BinlogRows *rows;
    BinlogPlace from; /* what ends before this is read only for its XA transactions */
    int64_t from_created;
    BinlogPlace place;
    int64_t created; /* when the file was begun, or -1 until it says so */
    bool has_checksums;
    bool is_early;
    uint64_t event_start, transaction_start;

    Prepared *preparing;  /* the transaction in hand, if it is XA */
    GHashTable *prepared; /* by xid */
    size_t held_bytes;
    GString *sql;
};

/* Set up and free the XA transactions, and carry them from one position to the next. */
void binlog_xa_begin(Binlog *log, const json_t *position);
void binlog_xa_end(Binlog *log);
void binlog_xa_save(const Binlog *log, json_t *position);

/* The transaction in hand is XA. */
void binlog_start_preparing(Binlog *log);

/* Any event that may be within a transaction. */
bool binlog_take_change(Binlog *log, const Event *event, GError **error);
