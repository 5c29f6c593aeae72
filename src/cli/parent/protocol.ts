import type { ErrorReport } from '../../model/errors.js'
import type { Pairs } from '../options.js'

export interface HostOrder {
  store: string
  name?: string
  /** To add before the host starts. */
  files?: string[]
  args?: Pairs
  /** An earlier host of this parent has died. */
  restarted?: boolean
}

export interface ReadyHost {
  name: string
  pid: number
}

/** What a host tells its parent. A detached parent passes the first two on to the command that started it. */
export type HostNews = { ready: ReadyHost } | { failed: ErrorReport } | { stopping: true }

/** Resolves whether or not the process that started this one is still there to hear it. */
export function tell(news: HostNews): Promise<unknown> {
  return new Promise((resolve) => process.send!(news, resolve))
}
