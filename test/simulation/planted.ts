// Faults that an engine could have, made by standing between its parts.
import type { Progress, Step } from '../../dist/model/step.js'
import type { Outcome } from '../../dist/store/store.js'
import { runtimeOf } from '../../dist/store/view.js'
import { intercept } from '../../dist/testing/stage/intercept.js'
import type { Plant } from './simulation.js'

async function oneByOne(steps: Step[], commit: (step: Step) => Promise<Outcome>): Promise<Outcome[]> {
  const outcomes: Outcome[] = []
  for (const step of steps) outcomes.push(await commit(step))
  return outcomes
}

/** A step of any epoch is taken for one of the present epoch. */
const noEpochCheck: Plant = {
  wrapStore(store) {
    async function commit(step: Step): Promise<Outcome> {
      let [outcome] = await store.commit([step])
      if (outcome!.kind !== 'refused') return outcome!
      const epoch = runtimeOf(await store.view(), step.fence.module)!.ranks[step.fence.rank]?.epoch ?? 0
      for (let number = 1; number === 1 || outcome!.kind === 'repeated'; number++)
        [outcome] = await store.commit([{ ...step, number, fence: { ...step.fence, epoch } }])
      return outcome!
    }
    return intercept(store, { commit: (steps) => oneByOne(steps, commit) })
  },
}

/** State is stored first, and the rest of its step a moment later. */
const stateOutsideCommit: Plant = {
  wrapStore(store) {
    const progressAfter = new Map<string, Progress>()
    async function commit(step: Step): Promise<Outcome> {
      const { fence, number, snapshots, delta } = step
      progressAfter.set(`${fence.epoch} ${number}`, step.progress)
      const progress = progressAfter.get(`${fence.epoch} ${number - 1}`)!
      const state = { fence, progress, terminates: false, appends: [], snapshots, delta }
      await store.commit([{ ...state, number: 2 * number - 1 }])
      return (await store.commit([{ ...step, number: 2 * number, snapshots: [], delta: undefined }]))[0]!
    }
    return intercept(store, {
      commit: (steps) => oneByOne(steps, commit),
      async claim(request) {
        const claim = await store.claim(request)
        if (claim) progressAfter.set(`${claim.epoch} 0`, claim.progress)
        return claim
      },
    })
  },
}

/** By less than the shortest window. */
const watermarkAhead: Plant = {
  onMessage(message) {
    if (message.type === 'step' && message.step.progress.watermark !== null) message.step.progress.watermark += 10
  },
}

/** An adoption goes on from the state that was prepared, whatever the last owner has changed since. */
const staleAdoption: Plant = {
  wrapStore: (store) =>
    intercept(store, {
      async loadState(module, slots, since) {
        const state = await store.loadState(module, slots, since)
        return since ? { ...state, snapshots: [], deltas: [] } : state
      },
    }),
}

export const PLANTS = { noEpochCheck, stateOutsideCommit, watermarkAhead, staleAdoption }
