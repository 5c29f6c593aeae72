// Taken before a test runner's fake timers can replace it.
const { nextTick } = process

interface Event {
  at: number
  run(): void
}

/** Resolves when every promise that can go on has done so: Node.js empties that queue before it runs a tick. */
export function promisesSettled(): Promise<void> {
  return Promise.resolve().then(() => new Promise((resolve) => nextTick(resolve)))
}

/** Virtual time. Events run one by one, by their time and then in the order they were planned, so a run repeats exactly. */
export class Timeline {
  /** The next is last. There are only ever a few for each instance. */
  private readonly events: Event[] = []
  private readonly awaited = new Set<Promise<unknown>>()

  constructor(public now: number) {}

  get nextAt(): number {
    return this.events.at(-1)?.at ?? Number.POSITIVE_INFINITY
  }

  /** Returns a way to cancel. */
  after(ms: number, run: () => void): () => void {
    const { events } = this
    const event = { at: this.now + Math.max(0, Math.ceil(ms)), run }
    events.splice(events.findLastIndex(({ at }) => at > event.at) + 1, 0, event)
    return () => {
      const index = events.indexOf(event)
      if (index >= 0) events.splice(index, 1)
    }
  }

  /** Runs the next event, and all that follows from it at once. */
  step(): Promise<void> {
    const event = this.events.pop()
    if (event) {
      this.now = Math.max(this.now, event.at)
      event.run()
    }
    return this.settled()
  }

  /** Real work that must not fail, and that takes no virtual time. */
  waitFor(work: Promise<unknown>): void {
    this.awaited.add(work)
    void work.then(() => this.awaited.delete(work))
  }

  /** Resolves when nothing more can happen before the next event. */
  async settled(): Promise<void> {
    for (await promisesSettled(); this.awaited.size > 0; await promisesSettled()) await Promise.all(this.awaited)
  }
}
