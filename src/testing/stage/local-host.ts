import { Host, type HostSettings } from '../../host/host.js'
import type { Environment } from '../../instance/serve.js'
import type { Clock } from '../../model/clock.js'
import type { Store } from '../../store/store.js'
import { LocalThread } from './local-thread.js'
import type { VirtualProcess } from './virtual-process.js'

/** The real host, in a process that can be stalled and killed. */
export class LocalHost {
  /** Set once it has started. */
  host: Host | undefined
  /** It has stopped by itself, or could not start. */
  over = false
  private readonly threads = new Set<LocalThread>()

  constructor(
    readonly process: VirtualProcess,
    readonly id: string,
    store: Store,
    load: Environment['load'],
    settings: Omit<HostSettings, 'stage'>,
  ) {
    const { timeline, conditions } = process
    const clock: Clock = {
      now: () => timeline.now,
      elapsed: () => timeline.now,
      after: (ms, callback) => process.after(conditions.hostWaitMs?.(ms) ?? ms, () => process.dead || callback()),
    }
    const stage: HostSettings['stage'] = {
      id,
      clock,
      spawn: (listener) => {
        const thread = new LocalThread(process, listener, load)
        this.threads.add(thread)
        return thread
      },
      codeOf: async (hash) => hash,
      log: (message) => process.dead || conditions.onLog?.(message),
    }
    const finish = (): void => {
      this.over = true
    }
    Host.start(conditions.wrapStore?.(store, process) ?? store, { name: 'test', ...settings, stage })
      .then((host) => {
        this.host = host
        return host.stopped
      })
      .then(finish, finish)
  }

  /** As `kill -9`: nothing more of it reaches the store. */
  kill(): void {
    this.process.dead = true
    this.process.wake()
    for (const thread of this.threads) void thread.end()
  }
}
