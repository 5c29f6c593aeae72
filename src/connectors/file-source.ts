import { checkOptions, is, required, streamRef } from '../define/check.js'
import { type TimeOptions, timeRules } from '../define/event-time.js'
import { defineSource, type SourceDefinition } from '../define/source.js'
import type { Args, StreamRef } from '../define/types.js'
import type { LooseRecord } from '../records/record.js'
import { type FilePath, fileRules, formatOf, isTable, pathFrom } from './format.js'
import { type ReadFileOptions, readRules } from './read/options.js'
import type { FilePosition } from './read/position.js'

export interface FileSourceOptions extends ReadFileOptions, TimeOptions<LooseRecord> {
  name: string
  /** A file, a glob, or a function of `args` that gives one; relative to the folder that the source was added from. */
  path: FilePath
  output: StreamRef
  args?: Args
}

// Every worker imports this file, so the readers load only when one is used.
export function fileSource(options: FileSourceOptions): SourceDefinition {
  const owner = checkOptions('Source', options, {
    path: required(fileRules.path),
    output: required(streamRef),
    args: is.object,
    ...readRules,
    ...timeRules,
  })
  const { name, path, output, args, time, lateness, idle, ...reading } = options

  return defineSource<FilePosition>({
    name,
    output,
    args,
    time,
    lateness,
    idle,
    finite: true,

    async check({ args, directory }) {
      const { findFiles, missingFile } = await import('./read/find-files.js')
      const pattern = pathFrom(owner, path, args)
      const files = await findFiles(owner, pattern, directory)
      if (files.length === 0) throw missingFile(owner, pattern, directory)
      const tables = files
        .map((input) => ({ input, format: formatOf(owner, input.name, reading) }))
        .filter(({ format }) => isTable(format))
      if (tables.length > 0) await (await import('./table/plan.js')).findLayouts(owner, tables, reading)
    },

    async *read(context) {
      const { readFiles } = await import('./read/read-files.js')
      yield* readFiles(owner, pathFrom(owner, path, context.args), reading, context)
    },
  })
}
