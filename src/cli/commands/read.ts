import type { Command } from 'commander'
import type { ReadOptions } from '../../client/types.js'
import type { Filter } from '../../define/types.js'
import { reportOf, UsageError } from '../../model/errors.js'
import { fromOption, parseCount } from '../options.js'
import { outputClosed } from '../output.js'
import { printRecords } from '../print-json.js'
import { stopSignal } from '../signals.js'
import { withExistingStore } from '../store.js'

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
    throw new UsageError(`--filter is not JSON: ${reportOf(error).message}\nWrite it like this: --filter ${example}`)
  }
}

async function read(stream: string, flags: Flags, command: Command): Promise<void> {
  const filter = flags.filter === undefined ? undefined : await parseFilter(flags.filter)
  // Ctrl-C is the ordinary end of a follow. Any other read that it cuts short must not look complete.
  const signal = flags.follow ? AbortSignal.any([stopSignal(), outputClosed]) : outputClosed
  await withExistingStore(command, (watershed) => printRecords(watershed.read(stream, { ...flags, filter, signal })))
}
