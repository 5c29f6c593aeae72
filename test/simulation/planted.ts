// Faults that an engine could have, made by standing between its parts.
import { saveDelta, saveSnapshots } from '../../dist/store/sqlite/operations/state.js'
import type { Store } from '../../dist/store/store.js'
import type { Plant } from './simulation.js'

function withCommit(store: Store, commit: Store['commit']): Store {
  return new Proxy(store, { get: (_, name: keyof Store) => (name === 'commit' ? commit : store[name]) })
}

/** A step of any epoch is taken for one of the present epoch. */
const noEpochCheck: Plant = (stage) => ({
  wrapStore: (store) =>
    withCommit(store, async (steps) => {
      const outcomes = await store.commit(steps)
      for (const [index, step] of steps.entries()) {
        const { module, rank } = step.fence
        const sql = 'SELECT epoch, step + 1 AS number FROM instances WHERE module = ? AND rank = ?'
        const next = stage().memory.db.get<{ epoch: number; number: number }>(sql, module, rank)
        if (outcomes[index]!.kind !== 'refused' || next === undefined) continue
        const { epoch, number } = next
        outcomes[index] = (await store.commit([{ ...step, number, fence: { module, rank, epoch } }]))[0]!
      }
      return outcomes
    }),
})

/** State is stored first, and the rest of its step a moment later. */
const stateOutsideCommit: Plant = (stage) => ({
  wrapStore: (store) =>
    withCommit(store, (steps) => {
      const { db } = stage().memory
      for (const { fence, snapshots, delta } of steps) {
        const current = db.get('SELECT 1 FROM runtimes WHERE module = ? AND epoch = ?', fence.module, fence.epoch)
        if (current) saveSnapshots(db, fence.module, snapshots)
        if (current && delta) saveDelta(db, fence.module, delta)
      }
      return store.commit(steps.map((step) => ({ ...step, snapshots: [], delta: undefined })))
    }),
})

/** By less than the shortest window. */
const watermarkAhead: Plant = () => ({
  onMessage(message) {
    if (message.type === 'step' && message.step.progress.watermark !== null) message.step.progress.watermark += 10
  },
})

export const PLANTS = { noEpochCheck, stateOutsideCommit, watermarkAhead }
