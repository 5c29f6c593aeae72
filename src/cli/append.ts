import type { Watershed } from '../client/api.js'
import { readRecords } from '../connectors/read-file.js'
import type { AnyRecord } from '../records/record.js'
import { describeFailure } from './dead-letters.js'
import { say } from './output.js'
import { counted } from './wording.js'

const NAMED_LINES_MAX = 100

type Input = Parameters<typeof readRecords>[0]

export interface Reading {
  format?: string
  columns?: string[]
  types?: Record<string, string>
}

export interface Tally {
  written: number
  unreadable: number
}

/** Yields the readable records, and names the lines that are not. */
async function* readable(input: Input, reading: Reading, tally: Tally): AsyncGenerator<AnyRecord[]> {
  for await (const { records, dead } of readRecords(input, reading as Parameters<typeof readRecords>[1])) {
    for (const letter of dead) {
      if (++tally.unreadable <= NAMED_LINES_MAX) say(describeFailure(letter))
      else if (tally.unreadable === NAMED_LINES_MAX + 1) say('Further unreadable lines are only counted.')
    }
    if (records.length > 0) yield records
  }
}

/** One commit, so that a write that failed or was interrupted can simply be repeated. */
export async function appendFile(watershed: Watershed, stream: string, path: string, reading: Reading): Promise<Tally> {
  const tally = { written: 0, unreadable: 0 }
  async function* oneByOne(): AsyncGenerator<AnyRecord> {
    for await (const records of readable({ path }, reading, tally)) {
      yield* records
      tally.written += records.length
    }
  }
  await watershed.write(stream, oneByOne())
  return tally
}

/** Commits records as they arrive, since a pipe may never end. */
export async function appendStandardInput(watershed: Watershed, stream: string, reading: Reading): Promise<Tally> {
  const tally = { written: 0, unreadable: 0 }
  const input = { stream: process.stdin, name: 'standard input' }
  if (process.stdin.isTTY) say('Reading records from the terminal. End with Ctrl-D.')
  // Refuses a wrong name now, and not when the first line comes.
  await watershed.write(stream, [])
  try {
    for await (const records of readable(input, { format: 'ndjson', ...reading }, tally)) {
      await watershed.write(stream, records)
      tally.written += records.length
    }
  } catch (error) {
    if (tally.written > 0) say(`Wrote ${counted(tally.written, 'record')} to "${stream}" before this:`)
    throw error
  }
  return tally
}
