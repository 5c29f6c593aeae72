import Papa from 'papaparse'
import { ValueError } from '../../model/errors.js'
import type { AnyRecord } from '../../records/record.js'
import { stringify } from '../../records/text.js'
import { type Encoder, type Shape, wellFormed } from './encoder.js'

type Header = NonNullable<Shape['header']>

/** What a spreadsheet would run. Text that is only a signed number is harmless, and stays as it is. */
const FORMULA = /^(?![+-](?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$)[=+\-@\t\r]/

/** Without `columns`, the first record gives the header, so that it does not depend on how records were batched. */
export function tableEncoder(delimiter: string, columns: readonly string[] | undefined): Encoder {
  const headerOf = (names: readonly string[]): Header => ({ columns: [...names], delimiter, lineBreak: '\n' })
  return {
    opening(shape) {
      if (columns === undefined) return ''
      shape.header = headerOf(columns)
      return lineOf(shape.header.columns, shape.header)
    },
    encode(record, shape) {
      if (shape.header !== undefined) return rowOf(record, shape.header)
      const header = headerOf(Object.keys(record).map((name) => wellFormed(name, name)))
      if (header.columns.length === 0)
        throw new ValueError('A record with no fields cannot begin a table. Set "columns".')
      const text = lineOf(header.columns, header) + rowOf(record, header)
      shape.header = header
      return text
    },
    ending: '',
  }
}

function rowOf(record: AnyRecord, header: Header): string {
  let found = 0
  const cells = header.columns.map((name) => {
    if (!Object.hasOwn(record, name)) return ''
    found++
    return cellOf(record[name], name)
  })
  const fields = Object.keys(record)
  if (fields.length > found) {
    const extra = fields.find((name) => !header.columns.includes(name))
    throw new ValueError(
      `The field "${extra}" is not in the file's header (${header.columns.join(', ')}). ` +
        'List every field in "columns", or leave this one out with "select" on the input.',
    )
  }
  return lineOf(cells, header)
}

function cellOf(value: unknown, field: string): string | number {
  if (value === null || value === undefined) return ''
  if (typeof value === 'string') return wellFormed(value, field)
  if (value instanceof Date) return value.toISOString()
  // As a number, "-Infinity" is not taken for a formula.
  return typeof value === 'number' && !Number.isFinite(value) ? value : stringify(value)
}

function lineOf(cells: (string | number)[], { delimiter, lineBreak }: Header): string {
  // Bare, a row of empty cells would be read as an empty line and skipped.
  const quotes = cells.every((cell) => typeof cell === 'string' && cell.trim() === '')
  return Papa.unparse([cells], { delimiter, quotes, escapeFormulae: FORMULA }) + lineBreak
}
