// How a column travels in COPY's binary form. Common types come as they are stored, and the rest as their text.
import { quoted } from '../../../connectors/postgres/connection.js'
import { type Decoder, decoderOf } from '../../../connectors/postgres/decode.js'
import type { Column } from '../../../connectors/postgres/table.js'

export interface Cell {
  /** Every query calls its table `t`. */
  sql: string
  /** JavaScript for the value in the `size` bytes from `at`, of `bytes` and `view`. `decode` is this cell's. */
  code: string
  decode?: Decoder
}

/** The first moment that no `Date` can hold. */
export const PAST_DATES = `'275760-09-13 00:00:00.001'`

const TEXT = `bytes.toString('utf8', at, at + size)`

/** `String` of each of these values is a text that the server reads as the same value. */
const PLAIN = new Map([
  ['bool', 'bytes[at] === 1'],
  ['int2', 'view.getInt16(at)'],
  ['int4', 'view.getInt32(at)'],
  ['int8', 'int8At(view, at)'],
  ['float8', 'view.getFloat64(at)'],
  ['text', TEXT],
  ['varchar', TEXT],
])

export const CTID: Cell = { sql: 't.ctid', code: `'(' + view.getUint32(at) + ',' + view.getUint16(at + 4) + ')'` }

export function sqlOf({ name }: Pick<Column, 'name'>): string {
  return `t.${quoted(name)}`
}

/** Gives what `decoderOf` makes of the column's text. */
export function valueCell(column: Column): Cell {
  const { base, delimiter } = column
  const sql = sqlOf(column)
  if (delimiter === null && base === 'bytea') {
    return { sql: `${sql}::bytea`, code: 'Buffer.from(bytes.subarray(at, at + size))' }
  }
  if (delimiter === null && (base === 'timestamp' || base === 'timestamptz')) {
    // The space keeps "infinity" from having the size of a timestamp.
    return {
      sql: `CASE WHEN ${sql} >= ${PAST_DATES} OR ${sql} = '-infinity' THEN textsend(concat(' ', ${sql}))
        ELSE ${base}_send(${sql}) END`,
      code: `size === 8 ? dateAt(view, at) : ${TEXT}.slice(1)`,
    }
  }
  return plainCell(column) ?? { sql: printed(sql), code: `decode(${TEXT})`, decode: decoderOf(column) }
}

/** Loses nothing, as a timestamp's value may. */
export function exactCell(column: Column): Cell {
  return plainCell(column) ?? { sql: printed(sqlOf(column)), code: TEXT }
}

/** The cast keeps the form fixed, even if the table is altered. */
function plainCell(column: Column): Cell | undefined {
  const code = column.delimiter === null ? PLAIN.get(column.base) : undefined
  return code === undefined ? undefined : { sql: `${sqlOf(column)}::${column.base}`, code }
}

/** A cast to text is not always what a type prints, and IS NULL also holds for a composite of nulls. */
function printed(sql: string): string {
  return `CASE WHEN num_nulls(${sql}) = 0 THEN concat(${sql}) END`
}
