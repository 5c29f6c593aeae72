import { inspect } from 'node:util'
import { CommanderError } from 'commander'
import { UsageError, WatershedError } from '../model/errors.js'
import { flushOutput, say } from './output.js'

export const FAILED = 1
export const WRONG_CALL = 2

/** Shows what was thrown, and returns the exit status that it calls for. */
function explain(error: unknown): number {
  // Commander has printed its own message, or the help that was asked for.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : WRONG_CALL
  say(`error: ${error instanceof WatershedError ? error.message : inspect(error)}`)
  return error instanceof UsageError ? WRONG_CALL : FAILED
}

/** Ends the process itself, since an open standard input or a timer in a user's file would keep it alive. */
export async function exitAfter(work: () => Promise<unknown>): Promise<never> {
  for (const stage of [work, flushOutput]) {
    try {
      await stage()
    } catch (error) {
      process.exitCode = explain(error)
    }
  }
  process.exit()
}
