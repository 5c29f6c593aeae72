// A call is one message to the server, with its own BEGIN and COMMIT. The server starts on it only when it has it all,
// and ends it unaided, so no lock waits for the client. Bound parameters would not do: their transaction ends with a
// message of its own. Settings are local to the transaction, so a pooler may give the session to anyone afterwards.
import pg from 'pg'

/** The server's clock, in epoch milliseconds. */
export const NOW = 'floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint'
/** So that a call that its client has given up does not stay in the queue for a lock. */
export const LOCK_TIMEOUT = '6s'
/** Every other value waits for the disk, and some for standbys too. */
export const SYNCHRONOUSLY = `set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'`
/** Shelves grow and shrink faster than their statistics, and any other plan would read a whole one. */
export const BY_INDEX = 'SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off'

export function literal(value: string | number): string {
  return pg.escapeLiteral(String(value))
}

export function textArray(values: string[]): string {
  return `ARRAY[${values.map(literal).join(', ')}]::text[]`
}

export function searchPath(schema: string): string {
  return `${pg.escapeIdentifier(schema)}, pg_temp`
}

export function transaction(schema: string, statements: string): string {
  return `BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL search_path = ${searchPath(schema)}; SET LOCAL lock_timeout = '${LOCK_TIMEOUT}'; SET LOCAL jit = off;
    ${statements};
    COMMIT;`
}
