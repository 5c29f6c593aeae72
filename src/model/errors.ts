import { distance } from 'fastest-levenshtein'

/** A failure whose message says all that a user needs, so it is shown without a stack. */
export class WatershedError extends Error {
  override name = 'WatershedError'
}

/** A wrong call or a wrong definition. Nothing was changed. */
export class UsageError extends WatershedError {
  override name = 'UsageError'
}

/** A record or a state that cannot be stored. */
export class ValueError extends WatershedError {
  override name = 'ValueError'
}

/** The store's server does not answer, or cannot take the call for now. A write may have happened or not. */
export class Unreachable extends WatershedError {
  override name = 'Unreachable'
}

/** An error as plain data, for dead letters and for crossing threads. */
export interface ErrorReport {
  name: string
  message: string
  stack?: string
}

export function reportOf(thrown: unknown): ErrorReport {
  try {
    if (!(thrown instanceof Error)) {
      return { name: 'Error', message: (typeof thrown === 'object' && JSON.stringify(thrown)) || String(thrown) }
    }
    const report = { name: String(thrown.name), message: String(thrown.message) }
    return thrown.stack === undefined ? report : { ...report, stack: String(thrown.stack) }
  } catch {
    return { name: 'Error', message: 'A value was thrown that cannot be shown as text.' }
  }
}

const KINDS = new Map([WatershedError, UsageError, ValueError, Unreachable].map((kind) => [kind.name, kind]))

/** By name, since an error loses its class between threads. */
export function isOurs(error: Error): boolean {
  return KINDS.has(error.name)
}

export function errorFrom(report: ErrorReport): Error {
  const error = new (KINDS.get(report.name) ?? Error)(report.message)
  error.name = report.name
  if (report.stack !== undefined) error.stack = report.stack
  return error
}

/** ` Did you mean "x"?` when a known name is near enough to be what was meant, else nothing. */
export function didYouMean(given: string, known: Iterable<string>): string {
  let nearest: string | undefined
  let least = Math.min(given.length, Math.max(2, Math.floor(given.length / 3)) + 1)
  for (const name of known) {
    const apart = distance(given.toLowerCase(), name.toLowerCase())
    if (apart < least && name !== given) [nearest, least] = [name, apart]
  }
  return nearest === undefined ? '' : ` Did you mean "${nearest}"?`
}

/** Throws for the first option that is not known. `owner` begins the sentence: `Module "count"`. */
export function refuseUnknownOptions(owner: string, options: object, known: readonly string[]): void {
  for (const option of Object.keys(options)) {
    if (known.includes(option)) continue
    const hint =
      didYouMean(
        option,
        known.filter((name) => !Object.hasOwn(options, name)),
      ) || ` Its options are ${known.join(', ')}.`
    throw new UsageError(`${owner} has the unknown option "${option}".${hint}`)
  }
}
