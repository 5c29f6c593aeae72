import { stringify } from '../../records/text.js'

const SHOWN_LENGTH_MAX = 400

/** What an activity's own code threw, and where it stood. */
export class ActivityFailure extends Error {
  /** `where` completes `Activity "x" failed …`. */
  constructor(activity: string, where: string, cause: unknown) {
    super(`Activity "${activity}" failed ${where}.`, { cause })
  }
}

export function shown(object: unknown): string {
  try {
    const text = stringify(object)
    return text.length > SHOWN_LENGTH_MAX ? `${text.slice(0, SHOWN_LENGTH_MAX).toWellFormed()}…` : text
  } catch {
    return 'an object that it has changed'
  }
}
