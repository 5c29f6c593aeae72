import { systemClock } from '../../model/clock.js'
import { limits } from '../../model/limits.js'
import { patiently } from '../../store/patience.js'
import type { Store } from '../../store/store.js'
import type { ReadEntries } from '../../workflow/work/line.js'

export function entryReaderOf(store: Store, givesUp?: () => boolean): ReadEntries {
  return ({ stream, clears, offset, seq }) =>
    patiently(
      systemClock,
      async () => store.read(stream, seq ?? (await store.locate(stream, { offset })), limits.taskBatchBytesMax, clears),
      givesUp,
    )
}
