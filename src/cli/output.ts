import { WatershedError } from '../model/errors.js'
import { withStoreFlag } from './advice.js'
import { withoutTypedSecrets } from './secrets.js'
import { printable } from './wording.js'

const closing = new AbortController()

/** Aborts once standard output takes no more, as when its reader was `head`. */
export const outputClosed: AbortSignal = closing.signal

process.stdout.on('error', (error) => closing.abort(error))
// With standard error gone there is nowhere to report it, and the work can still be finished.
process.stderr.on('error', () => {})

let advisedStore: string | undefined

/** From now on, commands that messages advise name this store, unless they would find it anyway. */
export function adviseStore(store: string | undefined): void {
  advisedStore = store === (process.env.WATERSHED_STORE || '.watershed') ? undefined : store
}

/** Makes the commands that a message advises fit to paste. */
export function advised(message: string): string {
  return advisedStore === undefined ? message : withStoreFlag(message, advisedStore)
}

/** A message for a person. It may quote users' text. */
export function say(message: string): void {
  const text = advised(withoutTypedSecrets(message))
  process.stderr.write(`${text.split('\n').map(printable).join('\n')}\n`)
}

/** Resolves once the text has left the process, so a caller that waits goes at its reader's pace. */
export function print(text: string): Promise<void> {
  return new Promise((resolve) => {
    if (outputClosed.aborted) return resolve()
    process.stdout.write(text, (error) => {
      if (error) closing.abort(error)
      resolve()
    })
  })
}

/** Waits for both outputs, and throws if results were lost for any reason but that their reader left. */
export async function flushOutput(): Promise<void> {
  if (process.stdout.writableLength > 0) await print('')
  if (process.stderr.writableLength > 0) await new Promise((resolve) => process.stderr.write('', resolve))
  const error: NodeJS.ErrnoException | undefined = outputClosed.reason
  if (error && error.code !== 'EPIPE' && error.code !== 'ECONNRESET') {
    throw new WatershedError(`Standard output could not be written, so the results are incomplete: ${error.message}`)
  }
}
