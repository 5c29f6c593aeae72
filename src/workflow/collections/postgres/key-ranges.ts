import type { Connection } from '../../../connectors/postgres/connection.js'
import { decoderOf } from '../../../connectors/postgres/decode.js'
import type { KeyStatistics } from '../../../model/collection.js'
import { limits } from '../../../model/limits.js'
import { type Layout, surveyed } from './layout.js'
import type { Relation } from './relation.js'
import { collated, directionOf, type Term } from './sorting.js'

/** A range begins at each equal share of the rows, and of the values, since a few values may have most rows. */
export async function keyRangesOf(
  db: Connection,
  relation: Relation,
  layout: Layout,
  terms: Term[],
): Promise<KeyStatistics> {
  const shares = limits.keyRangesMax / 2
  const names = terms.map((_, index) => `k${index}`)
  const rows = await db.rows<(string | null)[]>(
    `WITH grouped (${names}, size) AS MATERIALIZED (
       SELECT ${terms.map(({ column }) => collated(column))}, count(*) FROM ${relation.table.sql} t
       WHERE ${surveyed(relation, layout)} GROUP BY ${terms.map((_, index) => index + 1)}
     )
     SELECT kinds, total, before, ${names} FROM (
       SELECT *, row_number() OVER so_far - 1 AS place, (sum(size::float8) OVER so_far)::int8 - size AS before,
         lag(size) OVER so_far AS previous
       FROM grouped WINDOW so_far AS (
         ORDER BY ${terms.map((term, index) => `${names[index]} ${directionOf(term)}`)} ROWS UNBOUNDED PRECEDING)
     ) placed, (SELECT count(*) AS kinds, sum(size)::int8 AS total FROM grouped) totals
     WHERE kinds <= ${limits.keyRangesMax} OR place = 0 OR place * ${shares} / kinds > (place - 1) * ${shares} / kinds
       OR before * ${shares} / total > (before - previous) * ${shares} / total
     ORDER BY place`,
  )
  const decoders = terms.map(({ column }) => decoderOf(column))
  const ranges = rows.map(([, total, before, ...key], index) => ({
    from: key.map((text, part) => (text === null ? null : decoders[part]!(text))),
    objects: Number(rows[index + 1]?.[2] ?? total) - Number(before),
  }))
  return { ranges, exact: Number(rows[0]?.[0] ?? 0) === ranges.length }
}
