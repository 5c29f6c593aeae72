// The process behind `watershed start --detach`. Its outputs are the log file.
import { reportOf } from '../model/errors.js'
import type { HostAnswer, HostOrder } from './detach.js'
import { exitAfter } from './exit.js'
import { hostUntilStopped } from './host.js'
import { say } from './output.js'
import { stopSignal } from './signals.js'
import { withStore } from './store.js'

/** Resolves whether or not the starter is still there to hear it. */
function answer(message: HostAnswer): Promise<unknown> {
  return new Promise((resolve) => process.send!(message, resolve))
}

await exitAfter(async () => {
  const { store, ...options }: HostOrder = JSON.parse(process.argv[2]!)
  const hosting = { ...options, signal: stopSignal(), onReady: (name: string) => answer({ ready: name }) }
  say(`Starting at ${new Date().toISOString()}.`)
  try {
    await withStore({ store }, (watershed) => hostUntilStopped(watershed, hosting))
  } catch (error) {
    await answer({ failed: reportOf(error) })
    throw error
  }
})
