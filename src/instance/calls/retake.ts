/** Unwinds a step, which is then taken again in the way that its `Retake` says. */
export const RETAKE = Symbol('retake')
/** Unwinds a step that was waiting when the instance was told to stop. */
export const ABANDON = Symbol('abandon')

/** What an earlier attempt at a step has learnt. Calls are named by their place in the step. */
export class Retake {
  /** These failed with their state unsaved. Their failure is given again, without the call. */
  readonly failed = new Map<number, { call: string; error: unknown }>()
  /** So did these, which are to be retried. They now save it whatever its size, and the step ends at the first. */
  readonly unsaved = new Set<number>()
  /** Every call saves its state, and fails if it leaves one that cannot be stored. */
  checked = false
  /** The step ends before this call. */
  limit = Number.POSITIVE_INFINITY
}
