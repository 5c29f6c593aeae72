// COPY, which the driver leaves to its users.
import type { Duplex } from 'node:stream'
import pg from 'pg'

/** A message begins with a byte for its type and four for its length. */
export const FRAME_HEAD_BYTES = 5
const COPY_DATA = 0x64

/** Takes the CopyData messages as they lie on the wire. The server sends one for each row. */
export interface FrameSink {
  /** The size of the next message, with its head. True asks for all bytes before it, and then a call of `cut`. */
  announce(bytes: number): boolean
  take(bytes: Buffer): void
  cut(): void
}

interface Wire extends pg.Connection {
  sendCopyFromChunk(bytes: Buffer): void
  endCopyFrom(): void
}

type Listener = (bytes: Buffer) => void

/** Takes the rows off the socket ahead of the driver, whose objects for each message cost more than decoding does. */
export async function copyOut(client: pg.Client, statements: string, sink: FrameSink): Promise<void> {
  const { stream } = client.connection
  const [driver] = stream.listeners('data') as [Listener]
  const split = splitter(sink, driver)
  const listener: Listener = (bytes) => {
    try {
      split(bytes)
    } catch (error) {
      stream.destroy(error as Error)
    }
  }
  stream.on('data', listener).off('data', driver)
  try {
    await client.query(statements)
  } finally {
    stream.on('data', driver).off('data', listener)
  }
}

function splitter(sink: FrameSink, driver: Listener): Listener {
  let partOfHead: Buffer | undefined
  /** What is still to come of a message that began in earlier bytes. */
  let owed = 0
  let isData = false
  return (arrived) => {
    const bytes = partOfHead ? Buffer.concat([partOfHead, arrived]) : arrived
    let start = 0
    const handOver = (end: number): void => {
      if (end > start && isData) sink.take(bytes.subarray(start, end))
      else if (end > start) driver(bytes.subarray(start, end))
      start = end
    }
    let at = owed
    while (at + FRAME_HEAD_BYTES <= bytes.length) {
      const size = 1 + bytes.readUInt32BE(at + 1)
      if ((bytes[at] === COPY_DATA) !== isData) {
        handOver(at)
        isData = !isData
      }
      if (isData && sink.announce(size)) {
        handOver(at)
        sink.cut()
      }
      at += size
    }
    handOver(Math.min(at, bytes.length))
    owed = Math.max(0, at - bytes.length)
    partOfHead = at < bytes.length ? bytes.subarray(at) : undefined
  }
}

export function copyIn(client: pg.Client, statement: string, blocks: Iterable<Buffer>): Promise<void> {
  return new Promise((resolve, reject) => {
    let ended = false
    const query = new pg.Query(statement, (error) => {
      ended = true
      if (error) reject(error)
      else resolve()
    })
    async function send(wire: Wire): Promise<void> {
      for (const block of blocks) {
        wire.sendCopyFromChunk(block)
        await flushed(wire.stream)
        if (ended) return
      }
      wire.endCopyFrom()
    }
    client.query(Object.assign(query, { handleCopyInResponse: (wire: Wire) => send(wire).catch(reject) }))
  })
}

/** Lets the event loop turn, so that an error from the server is seen. */
function flushed(stream: Duplex): Promise<void> {
  return new Promise((resolve) => stream.write('', () => setImmediate(resolve)))
}
