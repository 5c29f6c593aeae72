import { Unreachable, UsageError, ValueError, WatershedError } from '../model/errors.js'

/** An answer that is not a success. Its message says what to do, and names nothing that the token may not read. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly more: { line?: number; retryAfterSeconds?: number } = {},
  ) {
    super(message)
  }
}

export const STOPPING: Refusal = new Refusal(503, 'The host is stopping.')

export function refusalFor(error: unknown): Refusal {
  if (error instanceof Refusal) return error
  if (error instanceof UsageError || error instanceof ValueError) return new Refusal(400, error.message)
  if (error instanceof Unreachable) {
    const fact = 'The store cannot be reached. A write may have happened or not: repeat it with its Idempotency-Key.'
    return new Refusal(503, fact, { retryAfterSeconds: 1 })
  }
  // The server library's own, for a request that it cannot parse.
  const { statusCode = 500, message, stack } = error as Error & { statusCode?: number }
  if (statusCode < 500) return new Refusal(statusCode, message)
  process.stderr.write(`[watershed] A request failed. ${error instanceof WatershedError ? message : stack}\n`)
  return new Refusal(500, 'The host could not do that. Its own output says why.')
}
