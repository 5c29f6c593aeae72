import { readFileSync, readlinkSync } from 'node:fs'
import { hostname } from 'node:os'
import type { Store, View } from '../store/store.js'

function fromProc(read: () => string): string {
  try {
    return read()
  } catch {
    return ''
  }
}

/** Where this process's id has its meaning. Machines and containers may share a host name, but not their processes. */
export const MACHINE: string =
  hostname() +
  fromProc(() => `/${readlinkSync('/proc/self/ns/pid').replace(/\D/g, '')}`) +
  fromProc(() => `/${readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').trim()}`) +
  (process.env.WATERSHED_MACHINE ? `/${process.env.WATERSHED_MACHINE}` : '')

/** The name under which this machine's files are known. Unlike `MACHINE`, it outlasts a restart. */
export function diskName(): string {
  return process.env.WATERSHED_MACHINE || hostname()
}

function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0)
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH'
  }
  // A process that has ended keeps its id until its parent asks after it.
  return !/\) Z /.test(fromProc(() => readFileSync(`/proc/${pid}/stat`, 'latin1')))
}

/** A view without this machine's dead hosts, whose leases there is no need to wait out. */
export async function viewOf(store: Store, options?: { hurried: boolean }): Promise<View> {
  const view = await store.view(options)
  const dead = view.hosts.filter((host) => host.machine === MACHINE && host.pid !== process.pid && !isRunning(host.pid))
  if (dead.length === 0) return view
  for (const host of dead) await store.leave(host.id)
  return store.view()
}
