import { closeSync, openSync } from 'node:fs'
import { errorFrom, WatershedError } from '../../model/errors.js'
import { forkWithOrder, type HostNews, type HostOrder, type ReadyHost } from './protocol.js'
import { logOf, makeStateFolder } from './state-folder.js'

export interface DetachedHost extends ReadyHost {
  log: string
}

function openLog(store: string, log: string): number {
  try {
    makeStateFolder(store)
    return openSync(log, 'a', 0o600)
  } catch (error) {
    throw new WatershedError(
      `The host's log cannot be written (${(error as Error).message}). Leave out --detach or, for a store at a URL, name another folder in XDG_STATE_HOME.`,
    )
  }
}

/** Starts a host that outlives this process and its terminal, and resolves once it is ready. */
export function detachHost(order: HostOrder, signal: AbortSignal): Promise<DetachedHost> {
  const log = logOf(order.store, order.host.name)
  const logFile = openLog(order.store, log)
  const child = forkWithOrder(new URL('detached-process.js', import.meta.url), order, {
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
