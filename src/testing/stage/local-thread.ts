import { isSharedArrayBuffer } from 'node:util/types'
import type { InstanceThread, Spawn } from '../../host/thread.js'
import type { Port } from '../../instance/link.js'
import type { Assignment, FromInstance, ToInstance } from '../../instance/protocol.js'
import { type Environment, serve } from '../../instance/serve.js'
import type { Clock } from '../../model/clock.js'
import { Channel, type VirtualProcess } from './virtual-process.js'

/** An instance in its host's thread, with messages copied and ordered as a worker's are. */
export class LocalThread implements InstanceThread {
  readonly separate = false
  private readonly toInstance: Channel<ToInstance>
  private readonly toHost: Channel<FromInstance>
  private readonly receive: (message: ToInstance) => void
  private assignment!: Assignment
  private ended = false

  constructor(
    private readonly process: VirtualProcess,
    listener: Parameters<Spawn>[0],
    load: Environment['load'],
  ) {
    const { timeline, conditions } = process
    let workedMs = 0
    const clock: Clock = {
      now: () => timeline.now,
      elapsed() {
        workedMs += conditions.workedMs?.() ?? 0
        return timeline.now + workedMs
      },
      after: (ms, callback) => process.after(ms, callback),
    }
    const port: Port = {
      post: (message) => this.send(copyOf(message)),
      poll: () => this.toInstance.poll(),
      turn: () => new Promise((resolve) => process.soon(resolve)),
      ownThread: false,
    }
    this.receive = serve({ port, clock, load })
    this.toHost = new Channel(process, listener.message)
    this.toInstance = new Channel(process, (message) => this.ended || this.receive(message))
  }

  post(message: ToInstance): void {
    if (message.type === 'assign') this.assignment = message.assignment
    this.toInstance.send(copyOf(message))
  }

  /** Code in this thread cannot be killed. It is cut off and told to stop, so that it lets go of what it holds. */
  async end(): Promise<void> {
    this.ended = true
    this.receive({ type: 'superseded' })
  }

  private send(message: FromInstance): void {
    if (this.ended) return
    this.process.conditions.onMessage?.(message, this.assignment, this.process)
    this.toHost.send(message)
    // Work takes no virtual time, so whenever the clock moves, a source is waiting.
    if (message.type === 'ready' && this.assignment.spec.kind === 'source')
      this.send({ type: 'waiting', waiting: true })
  }
}

/** Each side frees the buffers that it has used. `structuredClone` is slower, and in some runners makes foreign objects. */
function copyOf<Value>(value: Value): Value {
  if (typeof value !== 'object' || value === null) return value
  if (ArrayBuffer.isView(value)) {
    if (isSharedArrayBuffer(value.buffer)) return value
    return new Uint8Array(value.buffer, value.byteOffset, value.byteLength).slice() as Value
  }
  if (Array.isArray(value)) return value.map(copyOf) as Value
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, copyOf(field)])) as Value
}
