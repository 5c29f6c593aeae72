import { outputClosed, print } from './output.js'

const CHUNK_LENGTH = 64 * 1024

/** Prints NDJSON in chunks, but holds nothing back while it waits for the next record. */
export async function printRecords(records: Iterable<unknown> | AsyncIterable<unknown>): Promise<void> {
  const { stringify } = await import('../records/text.js')
  let pending = ''
  const flush = async (): Promise<void> => {
    const text = pending
    pending = ''
    if (text !== '') await print(text)
  }
  try {
    for await (const record of records) {
      if (outputClosed.aborted) return
      if (pending === '') setImmediate(flush)
      pending += `${stringify(record)}\n`
      if (pending.length >= CHUNK_LENGTH || process.stdout.writableNeedDrain) await flush()
    }
  } finally {
    await flush()
  }
}

/** Prints one value on one line, in the text form of records. */
export function printJson(value: unknown): Promise<void> {
  return printRecords([value])
}
