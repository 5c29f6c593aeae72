// The stored format. A migration that has been released is never changed. Each runs with the schema as its search path.
import { LOCK_TIMEOUT, NOW, SYNCHRONOUSLY } from './sql.js'

// Free room in each page, and no index on what changes, let the server reuse the space of old versions at once.
// Cutting the file short would take a lock that stops commits.
const OFTEN_UPDATED = 'fillfactor = 25, toast_tuple_target = 8160, vacuum_truncate = false'
const OFTEN_TRIMMED = 'autovacuum_vacuum_scale_factor = 0.05, toast.autovacuum_vacuum_scale_factor = 0.05'

// A generic plan, because one made for the values would copy the bytes.
const BEGIN_WRITING = `
  IF current_setting('transaction_isolation') <> 'read committed' THEN
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
  END IF;
  PERFORM set_config('search_path', path, true), set_config('lock_timeout', '${LOCK_TIMEOUT}', true),
    set_config('plan_cache_mode', 'force_generic_plan', true), set_config('jit', 'off', true);
  PERFORM ${SYNCHRONOUSLY};`

export const MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE head (
    watershed_format integer NOT NULL,
    revision bigint NOT NULL,
    turn_writer text,
    turn_until bigint NOT NULL,
    -- Logical replication needs a key.
    is_only boolean PRIMARY KEY DEFAULT true CHECK (is_only)
  ) WITH (${OFTEN_UPDATED});
  INSERT INTO head VALUES (0, 0, NULL, 0);

  CREATE TABLE ledger (key text COLLATE "C" PRIMARY KEY, revision bigint NOT NULL, value text) WITH (${OFTEN_UPDATED});
  ALTER TABLE ledger ALTER value SET STORAGE EXTERNAL;

  CREATE TABLE leases (
    id text COLLATE "C" PRIMARY KEY,
    expires_at bigint NOT NULL,
    report text NOT NULL
  ) WITH (${OFTEN_UPDATED});

  CREATE TABLE items (
    shelf text COLLATE "C",
    place bigint,
    size bigint NOT NULL,
    records bigint NOT NULL,
    note text NOT NULL,
    blob text COLLATE "C",
    bytes bytea,
    PRIMARY KEY (shelf, place)
  ) WITH (${OFTEN_TRIMMED});
  ALTER TABLE items ALTER bytes SET STORAGE EXTERNAL;

  CREATE TABLE blobs (id text COLLATE "C" PRIMARY KEY, owner text COLLATE "C", uploaded_at bigint NOT NULL);
  CREATE INDEX loose_blobs ON blobs (owner) WHERE owner IS NOT NULL;

  CREATE TABLE parts (
    blob text COLLATE "C" REFERENCES blobs ON DELETE CASCADE,
    start bigint,
    bytes bytea NOT NULL,
    PRIMARY KEY (blob, start)
  ) WITH (${OFTEN_TRIMMED});
  ALTER TABLE parts ALTER bytes SET STORAGE EXTERNAL;

  CREATE PROCEDURE commit_revision(
    path text, channel text, next_revision bigint, writer text, changes json, labels json, taken json, bodies bytea,
    INOUT format integer, INOUT held boolean DEFAULT false
  ) LANGUAGE plpgsql AS $$
  DECLARE
    blob_id text;
  BEGIN
    ${BEGIN_WRITING}
    UPDATE head SET revision = next_revision, turn_writer = NULL, turn_until = 0
    WHERE watershed_format = format AND revision = next_revision - 1 AND (turn_writer = writer OR turn_until <= ${NOW});
    held := FOUND;
    IF NOT held THEN
      SELECT watershed_format INTO format FROM head;
      -- An update that lost a race may have locked the row all the same.
      COMMIT;
      RETURN;
    END IF;

    INSERT INTO ledger SELECT key, next_revision, value FROM json_to_recordset(changes) AS (key text, value text)
    ON CONFLICT (key) DO UPDATE SET revision = excluded.revision, value = excluded.value;

    INSERT INTO items SELECT shelf, place, size, records, note, blob, substr(bodies, at + 1, size::integer)
    FROM json_to_recordset(labels) AS (shelf text, place bigint, size bigint, records bigint, note text, blob text, at integer);

    FOR blob_id IN SELECT json_array_elements_text(taken) LOOP
      UPDATE blobs SET owner = NULL WHERE id = blob_id;
      IF NOT FOUND THEN RAISE 'the blob % was deleted before its commit', blob_id; END IF;
    END LOOP;

    PERFORM pg_notify(channel, next_revision::text);
    COMMIT;
  END $$;

  CREATE PROCEDURE upload_parts(path text, uploader text, labels json, bodies bytea) LANGUAGE plpgsql AS $$
  BEGIN
    ${BEGIN_WRITING}
    INSERT INTO blobs SELECT blob, uploader, ${NOW} FROM json_to_recordset(labels) AS (blob text) GROUP BY blob
    ON CONFLICT (id) DO UPDATE SET uploaded_at = excluded.uploaded_at;

    INSERT INTO parts SELECT blob, start, substr(bodies, at + 1, size)
    FROM json_to_recordset(labels) AS (blob text, start bigint, at integer, size integer)
    ON CONFLICT DO NOTHING;
    COMMIT;
  END $$;`,
]

export const FORMAT = MIGRATIONS.length
