import { FAILED } from './exit.js'
import { say } from './output.js'

export const STOP_SIGNALS: NodeJS.Signals[] = ['SIGINT', 'SIGTERM', 'SIGHUP']

// A parent such as `npm start` passes on a Ctrl-C that the terminal has already delivered, so one keypress can arrive twice.
const ECHO_MS = 500

/** Aborts when the process is asked to stop. Asking again ends it at once, which loses no committed work. */
export function stopSignal(): AbortSignal {
  const stopping = new AbortController()
  let askedAt: number | undefined
  const onSignal = (): void => {
    askedAt ??= performance.now()
    if (performance.now() - askedAt > ECHO_MS) process.exit(FAILED)
    if (stopping.signal.aborted) return
    if (process.stderr.isTTY) say('Stopping at the next commit. Press Ctrl-C again to stop at once.')
    stopping.abort()
  }
  for (const name of STOP_SIGNALS) process.on(name, onSignal)
  return stopping.signal
}
