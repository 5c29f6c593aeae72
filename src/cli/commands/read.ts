import type { Command } from 'commander'
import type { Watershed } from '../../client/api.js'
import type { ReadOptions } from '../../client/types.js'
import type { Filter } from '../../define/types.js'
import { reportOf, UsageError } from '../../model/errors.js'
import { fromOption, parseCount } from '../options.js'
import { outputClosed, say } from '../output.js'
import { printRecords } from '../print-json.js'
import { stopSignal } from '../signals.js'
import { withExistingStore } from '../store.js'
import { counted } from '../wording.js'

type Flags = Omit<ReadOptions, 'filter' | 'signal'> & { filter?: string }

export function registerRead(program: Command): void {
  program
    .command('read')
    .description('print a stream as NDJSON')
    .argument('<stream>')
    .option('--filter <json>', 'only records that match this MongoDB query')
    .addOption(fromOption('where to start, by the time records were stored'))
    .option('--last <count>', 'start with the last so many matching records', parseCount)
    .option('--limit <count>', 'stop after so many records', parseCount)
    .option('--follow', 'go on printing new records')
    .option('--meta', 'print { offset, time, storedAt, producer, record }')
    .action(read)
}

async function parseFilter(text: string): Promise<Filter> {
  const { parse } = await import('../../records/text.js')
  try {
    return parse(text) as Filter
  } catch (error) {
    const example = `'{"count": {"$gt": 10}}'`
    const { message } = reportOf((error as Error).cause ?? error)
    throw new UsageError(`--filter is not JSON: ${message}\nWrite it like this: --filter ${example}`)
  }
}

/** The first record mostly tells, which is far cheaper than a listing of all streams. */
async function countDeleted(watershed: Watershed, stream: string): Promise<number> {
  for await (const { offset } of watershed.read(stream, { limit: 1, meta: true })) return offset
  return (await watershed.streams()).find(({ name }) => name === stream)?.firstOffset ?? 0
}

async function warnOfDeleted(watershed: Watershed, stream: string): Promise<void> {
  // Whatever is wrong with the stream is for the read itself to report.
  const deleted = await countDeleted(watershed, stream).catch(() => 0)
  if (deleted > 0) say(`warning: Retention has deleted the first ${counted(deleted, 'record')} of "${stream}".`)
}

async function read(stream: string, flags: Flags, command: Command): Promise<void> {
  const filter = flags.filter === undefined ? undefined : await parseFilter(flags.filter)
  // Ctrl-C is the ordinary end of a follow. Any other read that it cuts short must not look complete.
  const signal = flags.follow ? AbortSignal.any([stopSignal(), outputClosed]) : outputClosed
  await withExistingStore(command, async (watershed) => {
    if (flags.from === undefined && flags.last === undefined) await warnOfDeleted(watershed, stream)
    await printRecords(watershed.read(stream, { ...flags, filter, signal }))
  })
}
