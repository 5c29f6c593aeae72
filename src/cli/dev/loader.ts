import { CodeThread, inTime } from '../../host/code/code-thread.js'
import { UsageError } from '../../model/errors.js'
import { say } from '../output.js'
import type { Loading } from './loading.js'

const LOOK_MS = 1000
const SLOW_LOOKS = 3
/** By then the upgraded modules have started, and the next thread takes no time from them. */
const SPARE_AFTER_MS = 500

/** Loading has been given up for now, since other work was waiting. */
export class Interrupted extends Error {}

export type Call = CodeThread<Loading>['call']

/** Lends threads in which to load users' code. Each is used once, and the next is started before it is needed. */
export class Loader {
  private spare: CodeThread<Loading> | undefined = startThread()
  private busy: CodeThread<Loading> | undefined
  private spareTimer: NodeJS.Timeout | undefined
  private closed = false

  /** Code that hangs must not keep out the save that mends it. */
  constructor(private readonly isAwaited: () => boolean) {}

  /** Unless `patient`, it also gives up on code that is merely slow. */
  async use<Result>(what: string, patient: boolean, work: (call: Call) => Promise<Result>): Promise<Result> {
    if (this.closed) throw new UsageError('The host is stopping.')
    clearTimeout(this.spareTimer)
    const thread = this.spare ?? startThread()
    this.spare = undefined
    this.busy = thread
    const call: Call = (method, ...parts) =>
      new Promise((resolve, reject) => {
        let looks = 0
        const timer = setInterval(() => {
          const isSlow = ++looks === SLOW_LOOKS
          if (this.isAwaited() || (isSlow && !patient)) reject(new Interrupted())
          else if (isSlow) say(`Still loading ${what}. If it hangs, mend it and save.`)
        }, LOOK_MS)
        inTime(thread.call(method, ...parts))
          .then(resolve, reject)
          .finally(() => clearInterval(timer))
      })
    try {
      return await work(call)
    } finally {
      void thread.close()
      if (!this.closed) this.spareTimer = setTimeout(() => (this.spare = startThread()), SPARE_AFTER_MS)
    }
  }

  close(): void {
    this.closed = true
    clearTimeout(this.spareTimer)
    void this.spare?.close()
    void this.busy?.close()
  }
}

function startThread(): CodeThread<Loading> {
  return new CodeThread(new URL('./loading-worker.js', import.meta.url))
}
