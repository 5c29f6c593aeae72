// A driver is loaded only by the thread that uses it.
import type { Collection } from '../../define/collection.js'
import type { Source, Surroundings, Target } from './contract.js'

export async function openSource(collection: Collection, surroundings: Surroundings): Promise<Source> {
  if ('file' in collection) return (await import('./file/source.js')).openSource(collection, surroundings)
  if ('postgres' in collection) return (await import('./postgres/source.js')).openSource(collection, surroundings)
  if ('mongodb' in collection) return (await import('./mongodb/source.js')).openSource(collection, surroundings)
  throw new Error(`${surroundings.owner} lies in the store.`)
}

export async function openTarget(collection: Collection, surroundings: Surroundings): Promise<Target> {
  if ('file' in collection) return (await import('./file/target.js')).openTarget(collection, surroundings)
  if ('postgres' in collection) return (await import('./postgres/target.js')).openTarget(collection, surroundings)
  if ('mongodb' in collection) return (await import('./mongodb/target.js')).openTarget(collection, surroundings)
  throw new Error(`${surroundings.owner} lies in the store.`)
}
