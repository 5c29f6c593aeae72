import { setTimeout as sleep } from 'node:timers/promises'
import type { ReadFileOptions } from '../read/options.js'
import { refuseChangedOptions } from '../read/position.js'
import { type FollowContext, Follower, type FollowYield } from './follower.js'
import { Changed } from './seen-file.js'

const LOOK_EVERY_MS = 100
const REST_MS_MAX = 5000
/** Among very many files, it rests this many times as long as it searches. */
const REST_PER_SEARCH = 10

/** Reads the files that match `pattern` as they grow, until the signal. It polls: change events miss network disks. */
export async function* followFiles(
  owner: string,
  pattern: string,
  options: ReadFileOptions,
  context: FollowContext,
): AsyncGenerator<FollowYield> {
  const { signal } = context
  refuseChangedOptions(context, options)
  const follower = new Follower(owner, pattern, options, context)
  try {
    while (!signal.aborted) {
      const startedAt = performance.now()
      try {
        yield* follower.look()
      } catch (error) {
        if (!(error instanceof Changed)) throw error
      }
      const periodMs = Math.max(LOOK_EVERY_MS, Math.min(follower.searchMs * REST_PER_SEARCH, REST_MS_MAX))
      await sleep(Math.max(1, startedAt + periodMs - performance.now()), undefined, { signal })
    }
  } catch (error) {
    if (!signal.aborted) throw error
  } finally {
    follower.close()
  }
}
