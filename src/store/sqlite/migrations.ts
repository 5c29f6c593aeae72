/** Format N is what the first N of these make. One that has been released is never changed: add another. */
export const MIGRATIONS: readonly string[] = [
  // 1: the catalog, logs, instances, state and hosts.
  `
  CREATE TABLE counters (catalog_version INTEGER NOT NULL, last_epoch INTEGER NOT NULL) STRICT;
  INSERT INTO counters VALUES (0, 0);

  -- All large values, apart from the tables that are searched and updated. Each belongs to one row of those.
  CREATE TABLE blobs (id INTEGER PRIMARY KEY, bytes BLOB NOT NULL) STRICT;

  CREATE TABLE code (hash TEXT PRIMARY KEY, blob INTEGER NOT NULL) STRICT, WITHOUT ROWID;
  CREATE TABLE modules (name TEXT PRIMARY KEY, code TEXT NOT NULL, spec TEXT NOT NULL) STRICT;
  CREATE TABLE streams (name TEXT PRIMARY KEY, code TEXT, spec TEXT NOT NULL) STRICT;

  -- trimmed_at is when the newest record that has been trimmed was stored.
  CREATE TABLE logs (
    id INTEGER PRIMARY KEY,
    stream TEXT NOT NULL,
    part INTEGER NOT NULL DEFAULT 0,
    first_seq INTEGER NOT NULL DEFAULT 0,
    first_offset INTEGER NOT NULL DEFAULT 0,
    next_seq INTEGER NOT NULL DEFAULT 0,
    next_offset INTEGER NOT NULL DEFAULT 0,
    bytes INTEGER NOT NULL DEFAULT 0,
    trimmed_bytes INTEGER NOT NULL DEFAULT 0,
    trimmed_at INTEGER,
    clears INTEGER NOT NULL DEFAULT 0,
    ended INTEGER NOT NULL DEFAULT 0,
    idle INTEGER NOT NULL DEFAULT 0,
    stored_at INTEGER,
    watermark REAL,
    UNIQUE (stream, part)
  ) STRICT;

  CREATE TABLE entries (
    log INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    first_offset INTEGER NOT NULL,
    count INTEGER NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('records', 'announcement', 'watermark', 'idle', 'end')),
    stored_at INTEGER NOT NULL,
    watermark REAL,
    bytes_before INTEGER NOT NULL,
    size INTEGER NOT NULL,
    blob INTEGER,
    PRIMARY KEY (log, seq)
  ) STRICT, WITHOUT ROWID;

  -- Outside writers are the module ''. Streams of dead and late records have no watermark, so they are not timed.
  CREATE TABLE producers (
    stream TEXT NOT NULL,
    module TEXT NOT NULL,
    status TEXT NOT NULL CHECK (status IN ('active', 'idle', 'ended')),
    watermark REAL,
    timed INTEGER NOT NULL,
    wrote_at INTEGER,
    set_at INTEGER,
    PRIMARY KEY (stream, module)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX producers_by_module ON producers (module);

  -- Modules' inputs, but for feedback ones.
  CREATE TABLE readers (module TEXT NOT NULL, stream TEXT NOT NULL) STRICT;
  CREATE INDEX readers_by_module ON readers (module);
  CREATE INDEX readers_by_stream ON readers (stream);

  CREATE TABLE write_keys (
    stream TEXT NOT NULL,
    key TEXT NOT NULL,
    first_offset INTEGER NOT NULL,
    count INTEGER NOT NULL,
    stored_at INTEGER NOT NULL,
    PRIMARY KEY (stream, key)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX write_keys_by_age ON write_keys (stored_at);

  -- The owner is a module, or an outside writer with rank -1. Publishing hands the blob on, so there is no trigger.
  CREATE TABLE staged (
    owner TEXT NOT NULL,
    rank INTEGER NOT NULL,
    chunk INTEGER NOT NULL,
    staged_at INTEGER NOT NULL,
    size INTEGER NOT NULL,
    blob INTEGER NOT NULL,
    PRIMARY KEY (owner, rank, chunk)
  ) STRICT, WITHOUT ROWID;

  -- An epoch of 0 means no claim, here and in instances.
  CREATE TABLE runtimes (
    module TEXT PRIMARY KEY,
    host TEXT,
    epoch INTEGER NOT NULL DEFAULT 0,
    terminated INTEGER NOT NULL DEFAULT 0,
    passed_end_mark INTEGER NOT NULL DEFAULT 0,
    delta_seq INTEGER NOT NULL DEFAULT 0
  ) STRICT, WITHOUT ROWID;

  -- end_mark, watermark, status, reach and finished repeat the progress, so that a commit need not parse every instance's.
  CREATE TABLE instances (
    module TEXT NOT NULL,
    rank INTEGER NOT NULL,
    host TEXT,
    epoch INTEGER NOT NULL,
    step INTEGER NOT NULL,
    end_mark INTEGER NOT NULL,
    watermark REAL,
    status TEXT NOT NULL DEFAULT 'active',
    reach INTEGER NOT NULL DEFAULT 0,
    finished INTEGER NOT NULL,
    local_blob INTEGER,
    progress TEXT NOT NULL,
    PRIMARY KEY (module, rank)
  ) STRICT;

  -- uncovered has a bit for each of the delta's slots that no snapshot covers yet.
  CREATE TABLE deltas (
    module TEXT NOT NULL,
    seq INTEGER NOT NULL,
    state_version INTEGER NOT NULL,
    uncovered BLOB NOT NULL,
    blob INTEGER NOT NULL,
    PRIMARY KEY (module, seq)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE snapshots (
    module TEXT NOT NULL,
    slot INTEGER NOT NULL,
    chunk INTEGER NOT NULL,
    state_version INTEGER NOT NULL,
    covers_seq INTEGER NOT NULL,
    blob INTEGER NOT NULL,
    PRIMARY KEY (module, slot, chunk)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE hosts (
    id TEXT PRIMARY KEY,
    expires_at INTEGER NOT NULL,
    stop_requested INTEGER NOT NULL DEFAULT 0,
    report TEXT NOT NULL
  ) STRICT;

  CREATE TRIGGER code_deleted AFTER DELETE ON code BEGIN DELETE FROM blobs WHERE id = old.blob; END;
  CREATE TRIGGER entry_deleted AFTER DELETE ON entries BEGIN DELETE FROM blobs WHERE id = old.blob; END;
  CREATE TRIGGER delta_deleted AFTER DELETE ON deltas BEGIN DELETE FROM blobs WHERE id = old.blob; END;
  CREATE TRIGGER snapshot_deleted AFTER DELETE ON snapshots BEGIN DELETE FROM blobs WHERE id = old.blob; END;
  CREATE TRIGGER instance_deleted AFTER DELETE ON instances BEGIN DELETE FROM blobs WHERE id = old.local_blob; END;
  `,
]
