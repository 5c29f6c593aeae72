import type { PostgresCollection } from '../../../define/collection.js'
import type { Surroundings, Target } from '../contract.js'
import { approachOf } from './approach.js'
import { Server } from './server.js'
import { Writing } from './write.js'

/** It has no use for marks: the table's comment says whose it is. */
export async function openTarget(collection: PostgresCollection, surroundings: Surroundings): Promise<Target> {
  const server = new Server(collection, surroundings)
  return {
    async check() {
      await server.look((db) => approachOf(db, collection, surroundings))
    },
    async write(delivery) {
      await new Writing(server, collection, delivery).run()
      return null
    },
    close: async () => server.close(),
  }
}
