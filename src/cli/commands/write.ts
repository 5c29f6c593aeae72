import type { Command } from 'commander'
import type { ReadFileOptions } from '../../connectors/read-file.js'
import { FAILED } from '../exit.js'
import { type GlobalOptions, type Pairs, parsePair } from '../options.js'
import { say } from '../output.js'
import { printJson } from '../print-json.js'
import { storeFolder, withStore } from '../store.js'
import { counted } from '../wording.js'

export function registerWrite(program: Command): void {
  program
    .command('write')
    .description('append a file, or standard input, to a stream')
    .argument('<stream>')
    .argument('[file]', 'the file to read; "-" or none is standard input')
    .option('--format <format>', 'ndjson, json, csv, tsv or lines (default: by extension, else ndjson)')
    .option('--columns <names>', 'the fields of a CSV file with no header, such as id,text', parseList)
    .option('--types <pairs>', 'the types of CSV columns, such as id=bigint,at=date', parseTypes)
    .action(write)
}

function parseList(text: string): string[] {
  return text.split(',').map((item) => item.trim())
}

function parseTypes(text: string, earlier: Pairs = {}): Pairs {
  return parseList(text).reduce((types, pair) => parsePair(pair, types), earlier)
}

async function write(
  stream: string,
  file: string | undefined,
  flags: ReadFileOptions,
  command: Command,
): Promise<void> {
  const { append } = await import('../append.js')
  const tally = await withStore({ store: storeFolder(command) }, (watershed) =>
    append(watershed, stream, file === '-' ? undefined : file, flags),
  )
  say(`Wrote ${counted(tally.written, 'record')} to "${stream}".`)
  if (command.optsWithGlobals<GlobalOptions>().json) await printJson(tally)
  if (tally.unreadable === 0) return
  say(`Left out ${counted(tally.unreadable, 'line')} that could not be read.`)
  process.exitCode = FAILED
}
