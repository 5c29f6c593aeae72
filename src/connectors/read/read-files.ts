import type { ReadContext, SourceYield } from '../../define/source.js'
import type { AnyRecord } from '../../records/record.js'
import { formatOf, isTable } from '../format.js'
import type { TablePlan } from '../table/plan.js'
import { type FoundFile, findFiles, missingFile } from './find-files.js'
import { readBatches } from './formats.js'
import type { ReadFileOptions } from './options.js'
import {
  type FileMark,
  type FilePosition,
  indexIn,
  openAt,
  optionsText,
  refuseChangedOptions,
  verifyMarks,
} from './position.js'

/** Reads what `context.position` has not yet covered of the files that match `pattern`. */
export async function* readFiles(
  owner: string,
  pattern: string,
  options: ReadFileOptions,
  context: ReadContext<FilePosition>,
): AsyncGenerator<SourceYield<AnyRecord, FilePosition>> {
  const start = context.position ?? { options: optionsText(options), files: [], layouts: [], readings: [] }
  refuseChangedOptions(context, options)
  const files = await findFiles(owner, pattern, context.directory)
  const marks = await verifyMarks(files, context)
  if (files.length === 0) throw missingFile(owner, pattern, context.directory)

  const unread = files.filter((file) => !marks.get(file.path)?.atEnd)
  const { tables, readings } = await planUnreadTables(owner, unread, options, start, marks, context)
  const layouts = [...start.layouts]
  const total = sizeOf(files)
  let done = total - sizeOf(unread)
  const position = (): FilePosition => ({ ...start, files: [...marks.values()], layouts: [...layouts], readings })

  for (const file of unread) {
    const table = tables.get(file)
    const layout = table && indexIn(layouts, table.layout)
    const cursor = await openAt(file, marks.get(file.path), context)
    const mark = (atEnd: boolean) =>
      marks.set(file.path, { name: file.name, place: { ...cursor.place }, stamp: file.stamp, atEnd, layout })
    try {
      for await (const { list, lines, dead } of readBatches(cursor, formatOf(owner, file.name, options), table)) {
        mark(false)
        const progress = { done: done + cursor.storedBytes, total }
        yield { records: list, dead, origins: { source: file.name, lines }, position: position(), progress }
      }
    } finally {
      await cursor.close()
    }
    mark(true)
    done += file.size
  }
  yield { records: [], position: position(), progress: { done: total, total } }
}

async function planUnreadTables(
  owner: string,
  unread: readonly FoundFile[],
  options: ReadFileOptions,
  start: FilePosition,
  marks: Map<string, FileMark>,
  { log, signal }: ReadContext<FilePosition>,
): Promise<TablePlan> {
  const files = unread
    .map((input) => ({
      input,
      format: formatOf(owner, input.name, options),
      layout: start.layouts[marks.get(input.path)?.layout ?? -1],
    }))
    .filter(({ format }) => isTable(format))
  if (files.length === 0) return { tables: new Map(), readings: start.readings }
  const { planTables } = await import('../table/plan.js')
  return planTables(owner, files, options, { settled: start.readings, warn: (text) => log.warn(text), signal })
}

function sizeOf(files: readonly FoundFile[]): number {
  return files.reduce((sum, file) => sum + file.size, 0)
}
