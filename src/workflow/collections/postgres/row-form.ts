import { FRAME_HEAD_BYTES } from '../../../connectors/postgres/copy.js'
import type { Column } from '../../../connectors/postgres/table.js'
import type { AnyRecord } from '../../../records/record.js'
import { type Cell, valueCell } from './cells.js'

const ROW_HEAD_BYTES = FRAME_HEAD_BYTES + 2
const YEAR_2000_MS = 946_684_800_000
const FILLER: Cell = { sql: 'true', code: 'true' }

type Reader<Row> = (block: Buffer) => Row[]

/** What a query selects, and how its rows become objects. */
export class RowForm {
  readonly sql: string
  readonly objectsOf: Reader<AnyRecord>
  private readonly keysOf: Reader<unknown[]>

  constructor(columns: readonly Column[], key: readonly Cell[]) {
    const values = columns.map(valueCell)
    const sent = [...new Set([...values, ...key].map(({ sql }) => sql))]
    if (sent.length === 0) sent.push(FILLER.sql)
    this.sql = sent.join()
    // A literal `__proto__` would set the prototype; a computed one is a field.
    const labels = columns.map(({ name }) => (name === '__proto__' ? '["__proto__"]' : JSON.stringify(name)))
    this.objectsOf = readerOf(sent, values, `{${labels.map((label, index) => `${label}: v${index}`)}}`)
    this.keysOf = readerOf(sent, key, `[${key.map((_, index) => `v${index}`)}]`)
  }

  keyAt(block: Buffer, index: number): unknown[] {
    let start = 0
    for (let row = 0; row < index; row++) start = endOfRow(block, start)
    return this.keysOf(block.subarray(start, endOfRow(block, start)))[0]!
  }
}

function endOfRow(block: Buffer, start: number): number {
  let at = start + ROW_HEAD_BYTES
  for (let cells = block.readInt16BE(at - 2); cells > 0; cells--) at += 4 + Math.max(0, block.readInt32BE(at))
  return at
}

/** Hot: every row of a table passes through this code. Names enter it only as JSON strings. */
function readerOf<Row>(sent: readonly string[], cells: readonly Cell[], literal: string): Reader<Row> {
  const steps = sent.map((sql) => {
    const reads = cells.map((cell, index) => {
      if (cell.sql !== sql) return ''
      return `const v${index} = size < 0 ? null : ${cell.code.replace('decode(', `decoders[${index}](`)};`
    })
    return `size = view.getInt32(at); at += 4; ${reads.join('')} if (size > 0) at += size;`
  })
  const code = `return (bytes) => {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length), rows = [];
    for (let at = 0, size = 0, end = bytes.length; at < end; ) {
      at += ${ROW_HEAD_BYTES}; ${steps.join('\n')} rows.push(${literal});
    }
    return rows;
  }`
  const decoders = cells.map(({ decode }) => decode)
  return new Function('decoders', 'int8At', 'dateAt', code)(decoders, int8At, dateAt)
}

function int8At(view: DataView, at: number): number | bigint {
  const high = view.getInt32(at)
  const low = view.getInt32(at + 4)
  if (high === low >> 31) return low
  const number = high * 2 ** 32 + (low >>> 0)
  return Number.isSafeInteger(number) ? number : view.getBigInt64(at)
}

/** From microseconds. 2^32 is split into 4,294,967 thousands and 296, so that every step is exact. */
function dateAt(view: DataView, at: number): Date {
  const high = view.getInt32(at)
  return new Date(YEAR_2000_MS + high * 4_294_967 + Math.floor((high * 296 + view.getUint32(at + 4)) / 1000))
}
