// The process in which `watershed start` runs its host.
import { join } from 'node:path'
import type { Watershed } from '../../client/api.js'
import { reportOf } from '../../model/errors.js'
import { sayAdded } from '../added.js'
import { exitAfter } from '../exit.js'
import { adviseStore, say } from '../output.js'
import { stopSignal } from '../signals.js'
import { withStore } from '../store.js'
import { type HostOrder, tell } from './protocol.js'

/** The parent goes first only if it is killed, and whoever did that meant the host. */
function dieWithParent(): void {
  const die = (): void => void process.kill(process.pid, 'SIGKILL')
  process.on('disconnect', die)
  if (!process.connected) die()
}

async function hostUntilStopped(watershed: Watershed, order: HostOrder, signal: AbortSignal): Promise<void> {
  const { files = [], args, name } = order
  // Before the host starts, so that a wrong file leaves nothing running and an upgraded module's old code never runs.
  if (files.length > 0) sayAdded(await watershed.add(files, { args }))
  if (signal.aborted) return
  const crashFolder = order.restarted ? join(order.store, `calls-${process.ppid}`) : undefined
  const host = await watershed.startHost({ name, crashFolder })
  say(`Host "${host.name}" is ready (process ${process.pid}).`)
  await tell({ ready: { name: host.name, pid: process.pid } })
  const asked = new Promise((resolve) => (signal.aborted ? resolve(null) : signal.addEventListener('abort', resolve)))
  await Promise.race([host.stopped, asked.then(() => host.stop())])
  await tell({ stopping: true })
  say(`Host "${host.name}" has stopped.`)
}

dieWithParent()
await exitAfter(async () => {
  const order: HostOrder = JSON.parse(process.argv[2]!)
  adviseStore(order.store)
  const signal = stopSignal()
  signal.addEventListener('abort', () => tell({ stopping: true }))
  try {
    // A store that was deleted under a host is not made again.
    const opening = { store: order.store, create: !order.restarted }
    await withStore(opening, (watershed) => hostUntilStopped(watershed, order, signal))
  } catch (error) {
    await tell({ failed: reportOf(error) })
    throw error
  }
})
