import { type Connection, codeOf } from '../../../connectors/mongodb/connection.js'
import type { KeyRange, KeyStatistics, Ordering, Statistics } from '../../../model/collection.js'
import { limits } from '../../../model/limits.js'
import { type Batch, batchesOf } from './cursor.js'
import { Decoder } from './decoder.js'
import { type Layout, upToLast } from './layout.js'
import type { Link } from './link.js'

const OUT_OF_MEMORY = [146, 292]

/** The server counts the documents of each value. The counts are folded as they come, so few are held. */
export async function surveyKey(
  link: Link,
  connection: Connection,
  { objects: total, layout }: Statistics<Layout>,
  key: readonly Ordering[],
): Promise<KeyStatistics> {
  if (!layout.ends) return { ranges: [], exact: true }
  const values = Object.fromEntries(key.map(({ field }, index) => [`k${index}`, { $ifNull: [`$${field}`, null] }]))
  const sort = Object.fromEntries(key.map(({ descending }, index) => [`_id.k${index}`, descending ? -1 : 1]))
  const pipeline = [
    { $match: upToLast(layout.ends) },
    { $group: { _id: values, objects: { $sum: 1 } } },
    { $sort: sort },
  ]
  // The bound would lead the server through the `_id` index, which is slower.
  const command = { aggregate: connection.collection, pipeline, hint: { $natural: 1 } }
  // Some builds of the server spill whenever they may, which takes ten times as long.
  return folded(link, batchesOf(link, connection, { ...command, allowDiskUse: false }), total).catch((error) => {
    if (!OUT_OF_MEMORY.includes(codeOf(error) ?? 0)) throw error
    return folded(link, batchesOf(link, connection, { ...command, allowDiskUse: true }), total)
  })
}

async function folded(link: Link, groups: AsyncIterable<Batch>, total: number): Promise<KeyStatistics> {
  const decoder = new Decoder(link.definition.extendedJson ?? false)
  const each: KeyRange[] = []
  const joined: KeyRange[] = []
  let left = total
  let share = 0
  for await (const { bytes, starts } of groups) {
    for (const start of starts) {
      const group = decoder.decode(bytes, start)
      const range = { from: Object.values(group._id as object), objects: Number(group.objects) }
      if (each.length <= limits.keyRangesMax) each.push({ ...range })
      const last = joined.at(-1)
      if (last && (last.objects + range.objects / 2 <= share || joined.length === limits.keyRangesMax)) {
        last.objects += range.objects
      } else {
        // Of what is left, so that one very common value does not use up the ranges of the others.
        share = left / (limits.keyRangesMax - joined.length)
        joined.push(range)
      }
      left -= range.objects
    }
  }
  const exact = each.length <= limits.keyRangesMax
  return { ranges: exact ? each : joined, exact }
}
