// Which fields a collection has, and by which of them its server sorts as the engine does.
import type { CollectionInfo, Document } from 'mongodb'
import type { Connection } from '../../../connectors/mongodb/connection.js'
import { isPlainName } from '../../../connectors/mongodb/encode.js'
import { batchesOf } from './cursor.js'
import { elementsOf } from './elements.js'
import type { Layout } from './layout.js'
import type { Link } from './link.js'

const SAMPLE_DOCUMENTS = 100
const OTHER_FIELDS_MAX = 100
/** An array sorts by one of its items, and the other types decode to something that sorts otherwise, such as text. */
const SORTABLE_TYPES = ['missing', 'null', 'int', 'long', 'double', 'string', 'bool', 'date']

/** Whether a query can name it. The driver takes an object with a `_bsontype` for one of its own values. */
export function isNameable(field: string): boolean {
  return isPlainName(field) && field.isWellFormed() && !field.includes('\0') && field !== '_bsontype'
}

export async function surveyFields(link: Link, connection: Connection, asked: readonly string[]): Promise<string[]> {
  const { db, collection } = connection
  const seen = new Set<string>()
  for await (const { bytes, starts } of batchesOf(link, connection, { find: collection, limit: SAMPLE_DOCUMENTS })) {
    for (const start of starts) for (const { name } of elementsOf(bytes, start)) seen.add(name)
  }
  for (const field of asked) {
    if (seen.has(field) || field.includes('\0')) continue
    const has = isNameable(field)
      ? { [field]: { $exists: true } }
      : { $expr: { $ne: [{ $type: { $getField: { $literal: field } } }, 'missing'] } }
    if (await db.collection(collection).countDocuments(has, { limit: 1 })) seen.add(field)
  }
  const others = [...seen].filter((field) => !asked.includes(field)).slice(0, OTHER_FIELDS_MAX)
  return [...asked.filter((field) => seen.has(field)), ...others]
}

/** The sortable ones among `fields`, with their types. It takes a pass over the documents, in the server. */
export async function surveyTypes(
  { db, collection }: Connection,
  info: CollectionInfo,
  fields: readonly string[],
): Promise<Layout['types']> {
  const named = fields.filter(isNameable)
  if (named.length === 0) return []
  const sets = named.map((field, index) => [`t${index}`, { $addToSet: { $type: `$${field}` } }])
  const pipeline: Document[] = [{ $group: { _id: null, ...Object.fromEntries(sets) } }]
  const [found] = await db.collection(collection).aggregate(pipeline).toArray()
  const isSortable = (type: string): boolean =>
    SORTABLE_TYPES.includes(type) && !(type === 'string' && info.options?.collation)
  const all: Layout['types'] = named.map((field, index) => [field, (found?.[`t${index}`] ?? []).sort()])
  return all.filter(([, types]) => types.every(isSortable))
}
