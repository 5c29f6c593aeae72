/** Format N is what the first N of these make. One that has been released is never changed: add another. */
export const MIGRATIONS: readonly string[] = [
  // 1: the ledger, items, blobs and leases.
  `
  CREATE TABLE head (revision INTEGER NOT NULL, turn_writer TEXT, turn_until INTEGER NOT NULL) STRICT;
  INSERT INTO head VALUES (0, NULL, 0);

  -- A deleted row has no value, and stays while a look may need it.
  CREATE TABLE ledger (key TEXT PRIMARY KEY, revision INTEGER NOT NULL, value TEXT) STRICT;
  CREATE INDEX ledger_by_revision ON ledger (revision);

  -- Apart from the tables that are searched. Each belongs to one row of items or of loose.
  CREATE TABLE blobs (id INTEGER PRIMARY KEY, bytes BLOB NOT NULL) STRICT;

  -- So that an item need not repeat its shelf's name. A shelf goes with its last item.
  CREATE TABLE shelves (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE) STRICT;

  -- An empty item needs no blob.
  CREATE TABLE items (
    shelf INTEGER NOT NULL,
    place INTEGER NOT NULL,
    size INTEGER NOT NULL,
    records INTEGER NOT NULL,
    blob INTEGER,
    note TEXT NOT NULL,
    PRIMARY KEY (shelf, place)
  ) STRICT, WITHOUT ROWID;
  CREATE TRIGGER item_deleted AFTER DELETE ON items BEGIN DELETE FROM blobs WHERE id = old.blob; END;

  -- A commit hands the blob on, so there is no trigger.
  CREATE TABLE loose (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    uploaded_at INTEGER NOT NULL,
    blob INTEGER NOT NULL
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE leases (id TEXT PRIMARY KEY, expires_at INTEGER NOT NULL, report TEXT NOT NULL) STRICT;
  `,
]
