import type { Conditions } from './conditions.js'
import type { Timeline } from './timeline.js'

/** What a host and its threads have in common: they stall together and die together. */
export class VirtualProcess {
  dead = false
  private held: (() => void)[] | undefined

  constructor(
    readonly timeline: Timeline,
    readonly conditions: Conditions,
  ) {}

  /** Waits out a stall. It outlasts a death, so that users' code can still be closed. */
  after(ms: number, callback: () => void): () => void {
    let cancelled = false
    const run = (): void => {
      if (this.held) this.held.push(run)
      else if (!cancelled) callback()
    }
    const cancel = this.timeline.after(ms, run)
    return () => {
      cancelled = true
      cancel()
    }
  }

  /** Calls back after the time that a message takes. */
  soon(callback: () => void): void {
    this.after(this.conditions.delayMs?.() ?? 0, callback)
  }

  stall(): void {
    this.held ??= []
  }

  wake(): void {
    for (const run of this.held ?? []) this.timeline.after(0, run)
    this.held = undefined
  }
}

/** Messages to one thread, in order. Those on their way are lost when the process dies. */
export class Channel<Message> {
  private readonly waiting: Message[] = []

  constructor(
    private readonly process: VirtualProcess,
    private readonly deliver: (message: Message) => void,
  ) {}

  send(message: Message): void {
    if (this.process.dead) return
    this.waiting.push(message)
    this.process.soon(() => {
      const next = this.poll()
      if (next !== undefined) this.deliver(next)
    })
  }

  poll(): Message | undefined {
    return this.process.dead ? undefined : this.waiting.shift()
  }
}
