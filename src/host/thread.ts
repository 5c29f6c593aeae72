import type { EventEmitter } from 'node:events'
import { Worker } from 'node:worker_threads'
import type { FromInstance, ToInstance } from '../instance/protocol.js'
import { WatershedError } from '../model/errors.js'

// A quarter of the default. Records die young, and a smaller nursery stays in the processor's cache: bench/wordcount.ts.
const YOUNG_MB = 12
/** How long the thread of a replica that has finished waits for another of its run. */
const PARKED_MS = 2000

/** Where an instance runs: a worker, or in tests the host's own thread. */
export interface InstanceThread {
  post(message: ToInstance, moved: ArrayBuffer[]): void
  /** One that is `spent` has done all its work, and has nothing of it under way. */
  end(spent: boolean): Promise<void>
  /** It can block without blocking its host, so it needs watching. */
  separate: boolean
}

export type Spawn = (
  listener: {
    message(message: FromInstance): void
    died(error: Error): void
    /** Hears what its code prints, which also goes to this process's output. */
    printed(text: string): void
  },
  /** For a workflow's replica: names its run. */
  run?: string,
) => InstanceThread

export function sendOutputToStderr(worker: Worker): void {
  worker.stdout.on('data', (bytes: Buffer) => process.stderr.write(bytes))
}

/** Starts instances' workers. Loading the engine is most of that, and can be done before the instances are known. */
export class Workers {
  private readonly spares = new Set<Worker>()
  /** A run has many short tasks, and a thread takes a tenth of a second to start and longer to be compiled. */
  private readonly parked = new Map<Worker, { run: string; timer: NodeJS.Timeout }>()

  /** With `stdoutTaken`, what the code prints goes to standard error. */
  constructor(private readonly stdoutTaken = false) {}

  /** Follow with `close`. */
  startSpares(count: number): void {
    while (this.spares.size < count) this.spares.add(this.start())
  }

  readonly spawn: Spawn = ({ message, died, printed }, run) => {
    const [worker = this.start()] = [
      ...[...this.parked].filter(([, each]) => each.run === run).map(([each]) => each),
      ...this.spares,
    ]
    this.forget(worker)
    const listeners: [EventEmitter, string, Parameters<EventEmitter['on']>[1]][] = [
      [worker, 'message', message],
      [worker, 'error', (error) => died(error instanceof Error ? error : new Error(String(error)))],
      [worker, 'exit', (code) => died(new WatershedError(`The code called process.exit(${code}).`))],
      [worker.stdout, 'data', (bytes) => printed(String(bytes))],
      [worker.stderr, 'data', (bytes) => printed(String(bytes))],
    ]
    for (const [emitter, event, listener] of listeners) emitter.on(event, listener)
    return {
      post: (message, moved) => worker.postMessage(message, moved),
      end: async (spent) => {
        if (!spent || run === undefined || worker.threadId < 0) return void (await worker.terminate())
        for (const [emitter, event, listener] of listeners) emitter.off(event, listener)
        this.parked.set(worker, { run, timer: setTimeout(() => void this.dismiss(worker), PARKED_MS) })
      },
      separate: true,
    }
  }

  /** Ends the threads that are not in use. */
  async close(): Promise<void> {
    await Promise.all([...this.spares, ...this.parked.keys()].map((worker) => this.dismiss(worker)))
  }

  private async dismiss(worker: Worker): Promise<void> {
    this.forget(worker)
    await worker.terminate()
  }

  private forget(worker: Worker): void {
    this.spares.delete(worker)
    clearTimeout(this.parked.get(worker)?.timer)
    this.parked.delete(worker)
  }

  private start(): Worker {
    const worker = new Worker(new URL('./worker.js', import.meta.url), {
      execArgv: [],
      stdout: this.stdoutTaken,
      resourceLimits: { maxYoungGenerationSizeMb: YOUNG_MB },
    })
    for (const event of ['error', 'exit']) worker.on(event, () => this.forget(worker))
    if (this.stdoutTaken) sendOutputToStderr(worker)
    return worker
  }
}
