import { ascending, nameOfKey } from '../../model/collection.js'
import type { AnyRecord } from '../../records/record.js'
import type { Checkpoint, WriteTask } from '../run/task.js'
import type { Workshop } from './context.js'
import { rowsIn } from './stored.js'
import { surveyStoredKeys } from './survey.js'

/** Puts a collection that has been made where it belongs, whole. */
export async function write(task: WriteTask, checkpoint: Checkpoint, { places, line }: Workshop): Promise<void> {
  const { input, stream, indexes, distribution } = task
  const { objects: count } = input.statistics
  const spans = input.spans!
  if (stream !== undefined) {
    // One step holds it all. A collection is made of whole batches, which need not be opened.
    for await (const rows of rowsIn(spans, line.read)) {
      line.heed()
      line.append(stream, rows.count, rows.bytes!)
    }
    return
  }
  const key = ascending(distribution.by === 'range' ? distribution.fields : [])
  const target = await places.target(input.collection)
  checkpoint.mark = await target.write(
    {
      count,
      indexes,
      distribution,
      declared: checkpoint.declared,
      async *objects(): AsyncGenerator<AnyRecord[]> {
        checkpoint.done = 0
        for await (const rows of rowsIn(spans, line.read)) {
          line.heed()
          yield [...rows.objects()]
          checkpoint.done += rows.count
          if (line.isDue()) await line.commit(checkpoint, count)
        }
      },
      ranges: async () => (await surveyStoredKeys([key], spans, line.read))[nameOfKey(key)]!,
      async declare(value) {
        checkpoint.declared = value
        await line.commit(checkpoint, count)
        await line.settled()
      },
    },
    task.mark,
  )
}
