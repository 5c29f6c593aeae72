import { Worker } from 'node:worker_threads'
import type { FromInstance, ToInstance } from '../instance/protocol.js'
import { WatershedError } from '../model/errors.js'

// Half the default. Records die young, and a smaller nursery stays in the processor's cache: bench/wordcount.ts.
const YOUNG_MB = 24

/** Where an instance runs: a worker, or in tests the host's own thread. */
export interface InstanceThread {
  post(message: ToInstance, moved: ArrayBuffer[]): void
  end(): Promise<void>
  /** It can block without blocking its host, so it needs watching. */
  separate: boolean
}

export type Spawn = (listener: {
  message(message: FromInstance): void
  died(error: Error): void
  /** Hears what its code prints, which also goes to this process's output. */
  printed(text: string): void
}) => InstanceThread

export function sendOutputToStderr(worker: Worker): void {
  worker.stdout.on('data', (bytes: Buffer) => process.stderr.write(bytes))
}

/** Starts instances' workers. Loading the engine is most of that, and can be done before the instances are known. */
export class Workers {
  private readonly spares = new Set<Worker>()

  /** With `stdoutTaken`, what the code prints goes to standard error. */
  constructor(private readonly stdoutTaken = false) {}

  /** Follow with `close`. */
  startSpares(count: number): void {
    while (this.spares.size < count) {
      const worker = this.start()
      this.spares.add(worker)
      for (const event of ['error', 'exit']) worker.on(event, () => this.spares.delete(worker))
    }
  }

  readonly spawn: Spawn = ({ message, died, printed }) => {
    const [worker = this.start()] = this.spares
    this.spares.delete(worker)
    worker.on('message', message)
    for (const output of [worker.stdout, worker.stderr]) output.on('data', (bytes: Buffer) => printed(bytes.toString()))
    worker.on('error', (error) => died(error instanceof Error ? error : new Error(String(error))))
    worker.on('exit', (code) => died(new WatershedError(`The code called process.exit(${code}).`)))
    return {
      post: (message, moved) => worker.postMessage(message, moved),
      end: async () => void (await worker.terminate()),
      separate: true,
    }
  }

  /** Ends the spares that were not needed. */
  async close(): Promise<void> {
    await Promise.all([...this.spares].map((worker) => worker.terminate()))
  }

  private start(): Worker {
    const worker = new Worker(new URL('./worker.js', import.meta.url), {
      execArgv: [],
      stdout: this.stdoutTaken,
      resourceLimits: { maxYoungGenerationSizeMb: YOUNG_MB },
    })
    if (this.stdoutTaken) sendOutputToStderr(worker)
    return worker
  }
}
