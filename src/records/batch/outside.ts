import { BatchBuilder } from './builder.js'

/** A few records that no module has made, with no event time. */
export function outsideBatchOf(records: readonly object[], enteredAt: number): Uint8Array {
  const builder = new BatchBuilder()
  builder.runs.start(0, { kind: 'outside' }, 0, Number.NaN, false)
  for (const record of records) builder.add(record)
  return builder.seal({ producer: null, rank: null, enteredAt })
}
