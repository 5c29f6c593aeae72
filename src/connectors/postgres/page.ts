import type { Unreadable } from '../../define/source.js'
import { type AnyRecord, setField } from '../../records/record.js'
import { type Connection, quoted } from './connection.js'
import type { Plan } from './plan.js'
import type { Column } from './table.js'

const PAGE_BYTES_MAX = 4 << 20
/** The server knows the length of these without reading them. */
const MEASURED = ['text', 'varchar', 'bpchar', 'bytea']

export interface Page {
  records: AnyRecord[]
  dead: Unreadable[]
  /** The last row's place in the order. */
  last: string[]
}

export interface Range {
  /** Values for the first columns of the order, as text, so that no digit is lost. */
  after: string[]
  /** The highest cursor value to read. */
  upTo: string | undefined
  rowsMax: number
}

/** The next rows, up to a size. Rows that the order cannot tell apart stay in one page. */
export async function pageOf(db: Connection, plan: Plan, { after, upTo, rowsMax }: Range): Promise<Page | undefined> {
  const { table, selected, order } = plan
  const values = [...plan.parameters]
  const parameter = (value: string): string => `$${values.push(value)}`
  const sorted = order.map(({ name }) => quoted(name))
  const conditions = [`(${plan.where}\n)`]
  if (after.length > 0) conditions.push(`(${sorted.slice(0, after.length)}) > (${after.map(parameter)})`)
  if (upTo !== undefined) conditions.push(`${sorted[0]} <= ${parameter(upTo)}`)

  const columns = [...new Map([...selected, ...order].map((column) => [column.name, column])).values()]
  const places = order.map(({ name }) => columns.findIndex((column) => column.name === name))
  const aliases = columns.map((_, index) => `c${index}`)
  const byAlias = places.map((index) => aliases[index])
  const size = columns.map((column, index) => sizeOf(column, aliases[index]!)).join(' + ')
  const rows = await db.rows<(string | null)[]>(
    `SELECT ${aliases} FROM (
       SELECT *, sum(${size}) OVER so_far AS bytes, rank() OVER so_far AS place FROM (
         SELECT ${columns.map(({ name }) => quoted(name))} FROM ${table.sql} WHERE ${conditions.join(' AND ')}
         ORDER BY ${sorted} FETCH FIRST ${rowsMax} ROWS WITH TIES
       ) AS page (${aliases}) WINDOW so_far AS (ORDER BY ${byAlias})
     ) AS sized WHERE bytes <= ${PAGE_BYTES_MAX} OR place = 1 ORDER BY ${byAlias}`,
    values,
  )
  if (rows.length === 0) return undefined

  const page: Page = { records: [], dead: [], last: places.map((index) => rows.at(-1)![index]!) }
  for (const row of rows) {
    try {
      const record: AnyRecord = {}
      for (const [index, { name, decode }] of selected.entries()) {
        setField(record, name, row[index] === null ? null : decode(row[index]!))
      }
      page.records.push(record)
    } catch (error) {
      page.dead.push({ record: Object.fromEntries(selected.map(({ name }, index) => [name, row[index]])), error })
    }
  }
  return page
}

function sizeOf({ fixedSize, base, delimiter }: Column, alias: string): string {
  if (fixedSize) return '16'
  return `coalesce(octet_length(${alias}${MEASURED.includes(base) && delimiter === null ? '' : '::text'}), 0)::int8`
}
