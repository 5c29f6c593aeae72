import { is, oneOf, type Rule } from '../../define/check.js'
import type { TimeForm } from '../../define/read-time/value.js'
import { type Format, fileRules } from '../format.js'

const CELL_TYPES = ['string', 'number', 'bigint', 'boolean', 'date'] as const
export type CellType = (typeof CELL_TYPES)[number]

export type TimeField = TimeForm & { field: string }

export interface FormatOptions {
  /** By default, chosen by the file's extension. */
  format?: Format
  /** The names of the fields of a CSV or TSV file that has no header. */
  columns?: readonly string[]
  /** Types of CSV or TSV columns. The others are inferred. */
  types?: Readonly<Record<string, CellType>>
  /** The character between the fields of a CSV file. By default, found from its first rows. */
  delimiter?: string
}

export interface ReadFileOptions extends FormatOptions {
  /** The source's `time`, if that names a field. */
  timeField?: TimeField
}

export const cellType: Rule = oneOf(...CELL_TYPES)

export const readRules: Record<keyof FormatOptions, Rule> = {
  format: fileRules.format,
  columns: fileRules.columns,
  types: {
    expected: `an object that gives each column ${cellType.expected}`,
    accepts: (value) => is.object.accepts(value) && Object.values(value as object).every(cellType.accepts),
  },
  delimiter: {
    expected: 'one character, other than a quote or a line break',
    accepts: (value) => typeof value === 'string' && /^[^"\r\n\uFEFF]$/.test(value),
  },
}
