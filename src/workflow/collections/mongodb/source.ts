import { type Connection, infoOf, noSuchCollection } from '../../../connectors/mongodb/connection.js'
import type { MongodbCollection } from '../../../define/collection.js'
import type { Statistics } from '../../../model/collection.js'
import type { Questions, Source, Surroundings } from '../contract.js'
import { surveyCuts } from './cuts.js'
import { surveyFields, surveyTypes } from './fields.js'
import { ensureIndexes } from './indexes.js'
import { surveyKey } from './key-ranges.js'
import { type Layout, upToLast } from './layout.js'
import { Link, uuidOf } from './link.js'
import { read } from './read.js'

export async function openSource(collection: MongodbCollection, surroundings: Surroundings): Promise<Source> {
  const link = new Link(collection, surroundings)
  const source: Source<Layout> = {
    survey: (questions) => link.run((connection) => survey(link, connection, questions)),
    isUnchanged: (statistics) => link.run((connection) => isUnchanged(connection, statistics)),
    surveyKey: (statistics, key) => link.run((connection) => surveyKey(link, connection, statistics, key)),
    index: (_, order) => link.run((connection) => ensureIndexes(link, connection, connection.collection, [order])),
    read: (statistics, query) => read(link, statistics, query),
    close: () => link.close(),
  }
  return source
}

async function survey(link: Link, connection: Connection, questions: Questions): Promise<Statistics<Layout>> {
  const { db, collection } = connection
  const info = await infoOf(db, collection)
  if (info === undefined) throw await noSuchCollection(link.surroundings.owner, connection)
  const uuid = uuidOf(info)
  if (info.type !== 'collection') {
    const objects = await db.collection(collection).countDocuments()
    const fields = await surveyFields(link, connection, questions.fields)
    return {
      objects,
      fields,
      cuts: [],
      sortable: [],
      unsteady: true,
      layout: { uuid, ids: [], ends: undefined, types: [] },
    }
  }
  const [{ objects, cuts, ids, ends }, fields, types] = await Promise.all([
    surveyCuts(link, connection),
    surveyFields(link, connection, questions.fields),
    surveyTypes(connection, info, questions.ordered),
  ])
  return { objects, fields, cuts, sortable: types.map(([field]) => field), layout: { uuid, ids, ends, types } }
}

/** A document that was changed in place goes unnoticed: only reading them all could tell. */
async function isUnchanged({ db, collection }: Connection, statistics: Statistics<Layout>): Promise<boolean> {
  const { objects, unsteady, layout } = statistics
  const info = await infoOf(db, collection)
  if (info === undefined || uuidOf(info) !== layout.uuid) return false
  if (unsteady) return (await db.collection(collection).countDocuments()) === objects
  return !layout.ends || Number((await db.command({ count: collection, query: upToLast(layout.ends) })).n) === objects
}
