import type { Watershed } from '../client/api.js'
import type { HostOptions } from '../client/types.js'
import { say } from './output.js'

export interface Hosting extends HostOptions {
  signal: AbortSignal
  onReady?(name: string): void
}

/** Runs a host in this process until a signal or `watershed stop` ends it. */
export async function hostUntilStopped(watershed: Watershed, { signal, onReady, ...options }: Hosting): Promise<void> {
  if (signal.aborted) return
  const host = await watershed.startHost(options)
  say(`Host "${host.name}" is ready (process ${process.pid}).`)
  onReady?.(host.name)
  const asked = new Promise((resolve) => (signal.aborted ? resolve(null) : signal.addEventListener('abort', resolve)))
  await Promise.race([host.stopped, asked.then(() => host.stop())])
  say(`Host "${host.name}" has stopped.`)
}
