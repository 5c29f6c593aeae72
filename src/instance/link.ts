import { setImmediate } from 'node:timers/promises'
import { type MessagePort, receiveMessageOnPort } from 'node:worker_threads'
import { limits } from '../model/limits.js'
import {
  buffersOf,
  type FedEntry,
  type FromInstance,
  STAGED_BYTES,
  type StepBody,
  type ToInstance,
} from './protocol.js'

/** An instance's line to its host. */
export class HostLink {
  /** Entries that have arrived, in the order in which to take them. */
  readonly entries: FedEntry[] = []
  stopping = false
  uncommitted = 0
  private readonly abort = new AbortController()
  private chunks = 0
  private waiters: (() => void)[] = []

  constructor(
    private readonly port: MessagePort,
    private readonly shared: Int32Array,
    public terminated: boolean,
  ) {}

  get signal(): AbortSignal {
    return this.abort.signal
  }

  receive(message: ToInstance): void {
    if (message.type === 'entries') for (const entry of message.entries) this.entries.push(entry)
    else if (message.type === 'committed') this.uncommitted--
    else if (message.type === 'terminate') this.terminated = true
    else if (message.type === 'stop') {
      this.stopping = true
      this.abort.abort()
    }
    this.wake()
  }

  /** Takes in the messages that have come, without waiting for the event loop. */
  collect(): void {
    for (let got = receiveMessageOnPort(this.port); got; got = receiveMessageOnPort(this.port))
      this.receive(got.message)
  }

  /** Has everything that waits look at its condition again. */
  wake(): void {
    const { waiters } = this
    this.waiters = []
    for (const resolve of waiters) resolve()
  }

  async until(condition: () => boolean): Promise<void> {
    while (!condition()) await new Promise<void>((resolve) => this.waiters.push(resolve))
  }

  /** Takes in the host's messages, and holds the instance back while the store is behind. */
  async room(): Promise<void> {
    await setImmediate()
    await this.until(() => this.uncommitted < limits.uncommittedStepsMax)
  }

  committed(): Promise<void> {
    return this.until(() => this.uncommitted === 0)
  }

  post(message: FromInstance, buffers: Uint8Array[] = []): void {
    this.port.postMessage(
      message,
      buffers.map((bytes) => bytes.buffer as ArrayBuffer),
    )
  }

  send(step: StepBody, recordsRead = 0): void {
    this.uncommitted++
    this.post({ type: 'step', step, recordsRead }, buffersOf(step))
  }

  /** Hands a batch to the store ahead of its step. It blocks, since it may be inside a synchronous call. */
  stage(bytes: Uint8Array): number {
    const chunk = this.chunks++
    let staged = Atomics.add(this.shared, STAGED_BYTES, bytes.length) + bytes.length
    this.post({ type: 'chunk', chunk, bytes }, [bytes])
    for (; staged > limits.stepHeldBytesMax; staged = Atomics.load(this.shared, STAGED_BYTES)) {
      Atomics.wait(this.shared, STAGED_BYTES, staged)
    }
    return chunk
  }
}
