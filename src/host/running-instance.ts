import { Worker } from 'node:worker_threads'
import {
  type Assignment,
  buffersOf,
  type FromInstance,
  SHARED_WORDS,
  STAGED_BYTES,
  type ToInstance,
} from '../instance/protocol.js'
import { discard } from '../model/discard.js'
import { errorFrom, WatershedError } from '../model/errors.js'
import { limits } from '../model/limits.js'
import type { Fence, Step } from '../model/step.js'
import type { Outcome, Store } from '../store/store.js'
import type { Committer } from './committer.js'
import { Feed } from './feed.js'

// Half the default. Records die young, and a smaller nursery stays in the processor's cache: bench/wordcount.ts.
const YOUNG_MB = 24

export interface InstanceOwner {
  store: Store
  committer: Committer
  committed(step: Step, outcome: Outcome, recordsRead: number): void
  /** A commit was refused: the module's slots have another owner. */
  superseded(): void
  reported(): void
}

export function startWorker(): Worker {
  return new Worker(new URL('../instance/worker.js', import.meta.url), {
    execArgv: [],
    resourceLimits: { maxYoungGenerationSizeMb: YOUNG_MB },
  })
}

/** The host's side of one instance: it feeds the worker, and has its steps committed. */
export class RunningInstance {
  readonly feed: Feed
  /** Resolves, with the cause if it failed, once the worker has gone and its steps are settled. */
  readonly ended: Promise<Error | undefined>
  ready = false
  waiting = false
  private readonly worker = startWorker()
  private readonly fence: Fence
  private readonly shared = new Int32Array(new SharedArrayBuffer(4 * SHARED_WORDS))
  private steps = 0
  private lastCommit: Promise<void> = Promise.resolve()
  private stopTimer: NodeJS.Timeout | undefined
  private over = false
  private finish!: (error: Error | undefined) => void

  constructor(
    assignment: Assignment,
    tablesOnly: boolean,
    private readonly owner: InstanceOwner,
  ) {
    const { spec, rank, epoch, progress, state } = assignment
    this.fence = { module: spec.name, rank, epoch }
    this.ended = new Promise<Error | undefined>((resolve) => {
      this.finish = resolve
    }).then((error) => this.clearUp(error))
    this.worker.on('message', (message: FromInstance) => this.receive(message))
    this.worker.on('error', (error) => this.finish(error instanceof Error ? error : new Error(String(error))))
    this.worker.on('exit', (code) => this.finish(new WatershedError(`Its code called process.exit(${code}).`)))
    const stateBytes = [...state.snapshots.flatMap((each) => each.chunks), ...state.deltas.map((each) => each.bytes)]
    this.post({ type: 'assign', assignment, shared: this.shared }, stateBytes)
    this.feed = new Feed(owner.store, spec.inputs, progress, tablesOnly, {
      send: (entries, owned) =>
        this.post({ type: 'entries', entries }, owned ? entries.map(({ entry }) => entry.bytes) : []),
      fail: (error) => this.finish(error as Error),
    })
  }

  terminate(): void {
    this.post({ type: 'terminate' })
  }

  /** Lets it finish its step and close. If it will not, the step is simply taken again later. */
  stop(): void {
    if (this.over || this.stopTimer) return
    this.feed.close()
    this.post({ type: 'stop' })
    this.stopTimer = setTimeout(() => this.finish(undefined), limits.stopMsMax)
  }

  private post(message: ToInstance, moved: Uint8Array[] = []): void {
    const buffers = moved.filter((bytes) => bytes.length > 0).map((bytes) => bytes.buffer as ArrayBuffer)
    if (!this.over) this.worker.postMessage(message, [...new Set(buffers)])
  }

  private receive(message: FromInstance): void {
    if (this.over) return
    if (message.type === 'step') {
      this.lastCommit = this.commit({ ...message.step, fence: this.fence, number: ++this.steps }, message.recordsRead)
    } else if (message.type === 'used') this.feed.refund(message.bytes)
    else if (message.type === 'chunk') void this.stage(message.chunk, message.bytes)
    else if (message.type === 'done') this.finish(message.error && errorFrom(message.error))
    else if (message.type === 'ready') this.ready = true
    else if (message.waiting !== this.waiting) {
      this.waiting = message.waiting
      this.owner.reported()
    }
  }

  private async commit(step: Step, recordsRead: number): Promise<void> {
    const outcome = await this.owner.committer.commit(step)
    if (outcome === undefined || outcome.kind === 'refused') {
      // It must not hear that a step held: a sink would go on to write what it has only declared.
      this.finish(undefined)
      this.owner.superseded()
    } else {
      this.post({ type: 'committed' })
      this.owner.committed(step, outcome, recordsRead)
    }
    discard(buffersOf(step).map((bytes) => bytes.buffer as ArrayBuffer))
  }

  private async stage(chunk: number, bytes: Uint8Array): Promise<void> {
    await this.owner.committer.stage(this.fence, chunk, bytes)
    Atomics.sub(this.shared, STAGED_BYTES, bytes.length)
    Atomics.notify(this.shared, STAGED_BYTES)
    discard([bytes.buffer as ArrayBuffer])
  }

  private async clearUp(error: Error | undefined): Promise<Error | undefined> {
    this.over = true
    this.feed.close()
    clearTimeout(this.stopTimer)
    await Promise.all([this.worker.terminate(), this.lastCommit])
    return error
  }
}
