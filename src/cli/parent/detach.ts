import { fork } from 'node:child_process'
import { closeSync, openSync } from 'node:fs'
import { resolve as resolvePath } from 'node:path'
import { errorFrom, WatershedError } from '../../model/errors.js'
import type { HostNews, HostOrder, ReadyHost } from './protocol.js'

export interface DetachedHost extends ReadyHost {
  log: string
}

/** Starts a host that outlives this process and its terminal, and resolves once it is ready. */
export function detachHost(order: HostOrder, signal: AbortSignal): Promise<DetachedHost> {
  const log = resolvePath(order.store, 'host.log')
  const logFile = openSync(log, 'a')
  const child = fork(new URL('detached-process.js', import.meta.url), [JSON.stringify(order)], {
    detached: true,
    stdio: ['ignore', logFile, logFile, 'ipc'],
    signal,
  })
  closeSync(logFile)
  return new Promise((resolve, reject) => {
    child.on('error', (error) => reject(new WatershedError(`The host did not start: ${error.message}`)))
    // Not 'exit', which may come before the host's last message has been read.
    child.once('close', (status, killedBy) => {
      reject(new WatershedError(`The host ended (${killedBy ?? `status ${status}`}) before it was ready. See ${log}`))
    })
    child.once('message', (news: HostNews) => {
      if ('failed' in news) reject(errorFrom(news.failed))
      if ('ready' in news) resolve({ ...news.ready, log })
    })
  })
}
