import { didYouMean, UsageError } from '../../model/errors.js'
import type { Format } from '../format.js'
import { Cursor, giveWay } from '../read/cursor.js'
import type { Input } from '../read/input.js'
import type { ReadFileOptions } from '../read/options.js'
import type { CellReader, Reading } from './cells.js'
import { findLayout, type Layout } from './layout.js'
import { quoted } from './records.js'
import { readRows } from './rows.js'
import { TableSurvey, timeColumnOf } from './table-survey.js'
import { timeCellReader } from './time-column.js'

export interface Table {
  layout: Layout
  /** By column. One that has only empty cells has none. */
  readings: (Reading | undefined)[]
  /** The column of event times, if it needs a reader of its own. */
  time?: { index: number; read: CellReader }
  /** The only columns to read, in the order that records are to have them. */
  select?: readonly string[]
}

export interface TablePlan {
  /** A file with no rows has no table. */
  tables: Map<Input, Table>
  readings: [column: string, reading: Reading][]
}

interface TableFile {
  input: Input
  format: Format
  /** Known already, for a file that has been partly read. */
  layout?: Layout
  /** The line that the input starts on, if it is only the rest of a file. */
  firstLine?: number
}

interface PlanContext {
  /** Readings that records have already been made with. */
  settled: TablePlan['readings']
  warn?(message: string): void
  signal?: AbortSignal
}

/** Reads only the start of each file, and refuses options that do not fit them. */
export async function findLayouts(
  owner: string,
  files: readonly TableFile[],
  options: ReadFileOptions,
  alsoKnown: readonly string[] = [],
  signal?: AbortSignal,
): Promise<Map<Input, Layout>> {
  const layouts = new Map<Input, Layout>()
  for (const { input, format, layout: known } of files) {
    if (known === undefined) await giveWay(signal)
    const layout = known ?? (await findLayout(input, format, options))
    if (layout !== undefined) layouts.set(input, layout)
  }
  const names = new Set([...alsoKnown, ...[...layouts.values()].flatMap((layout) => layout.names)])
  const unknown = Object.keys(options.types ?? {}).find((name) => !names.has(name))
  if (unknown !== undefined && layouts.size > 0) {
    const hint = didYouMean(unknown, names) || ` Its columns are ${[...names].map(quoted).join(', ')}.`
    const file = [...layouts.keys()][0]!.name
    throw new UsageError(`${owner} has a type for "${unknown}", but "${file}" has no such column.${hint}`)
  }
  return layouts
}

/** The first pass: chooses one reading for each column name, over all the files. */
export async function planTables(
  owner: string,
  files: readonly TableFile[],
  options: ReadFileOptions,
  { settled, warn, signal }: PlanContext,
): Promise<TablePlan> {
  const readings = new Map(settled)
  const layouts = await findLayouts(owner, files, options, [...readings.keys()])
  const survey = new TableSurvey(options, (name) => !readings.has(name))
  for (const { input, layout: known, firstLine = 1 } of files) {
    const layout = layouts.get(input)
    if (layout === undefined) continue
    if (known === undefined && layout.titleLines.length > 0) warn?.(titleWarning(input, layout))
    await surveyFile(survey, input, firstLine, layout, signal)
  }
  for (const [name, reading] of survey.conclude(warn)) readings.set(name, reading)
  const tables = new Map<Input, Table>()
  for (const [input, layout] of layouts) {
    const table: Table = { layout, readings: layout.names.map((name) => readings.get(name)) }
    const index = layout.names.indexOf(timeColumnOf(layout, options) ?? '')
    const read = index === -1 ? undefined : await timeCellReader(options.timeField!, table.readings[index])
    tables.set(input, read === undefined ? table : { ...table, time: { index, read } })
  }
  return { tables, readings: [...readings] }
}

async function surveyFile(
  survey: TableSurvey,
  input: Input,
  firstLine: number,
  layout: Layout,
  signal?: AbortSignal,
): Promise<void> {
  const see = survey.ofFile(input.name, layout)
  const cursor = new Cursor(input)
  cursor.place.line = firstLine
  try {
    for await (const rows of readRows(cursor, layout, layout.firstDataLine)) {
      if (!see(rows)) return
      await giveWay(signal)
    }
  } finally {
    await cursor.close()
  }
}

export function titleWarning({ name }: Input, { titleLines, names }: Layout): string {
  const lines = `${titleLines.length === 1 ? 'Line' : 'Lines'} ${titleLines.join(', ')}`
  return `${lines} of "${name}" ${titleLines.length === 1 ? 'was' : 'were'} skipped as a title above the header, which begins with ${quoted(names[0]!)}.`
}
