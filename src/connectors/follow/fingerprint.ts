import { crc32 } from 'node:zlib'
import { Cursor, type Place } from '../read/cursor.js'
import type { Input } from '../read/input.js'
import type { SeenFile } from './seen-file.js'
import type { Texts } from './texts.js'

const EDGE_BYTES = 1024

/** The first and the last bytes of a stretch of text. They tell whether a file is still the one that was read. */
export interface Edges {
  head: Buffer
  tail: Buffer
}

/** Checksums of the edges. Part of a source's stored position. */
export type Fingerprint = [head: number, tail: number]

export function fingerprintOf({ head, tail }: Edges): Fingerprint {
  return [crc32(head), crc32(tail)]
}

export async function edgesOf(texts: Texts, file: SeenFile, bytes: number): Promise<Edges> {
  const head = await texts.slice(file, 0, Math.min(bytes, EDGE_BYTES))
  return { head, tail: bytes <= EDGE_BYTES ? head : await texts.slice(file, bytes - EDGE_BYTES, bytes) }
}

/** The edges of the file's first `bytes`, if they have this fingerprint. */
export async function edgesIfSame(
  texts: Texts,
  file: SeenFile,
  bytes: number,
  [head, tail]: Fingerprint,
): Promise<Edges | undefined> {
  // The head alone rules out most files, without unpacking them.
  if (crc32(await texts.slice(file, 0, Math.min(bytes, EDGE_BYTES))) !== head) return undefined
  const edges = await edgesOf(texts, file, bytes)
  return crc32(edges.head) === head && crc32(edges.tail) === tail ? edges : undefined
}

/** Starts at `place`, and keeps the edges of what it has passed: by the time they are wanted, the file may differ. */
export class EdgeCursor extends Cursor {
  constructor(
    input: Input,
    place: Place,
    public edges: Edges,
  ) {
    super(input)
    this.place = { ...place }
  }

  override consume(bytes: number, lineBreaks: number): void {
    const passed = this.window.subarray(0, bytes)
    const { head, tail } = this.edges
    this.edges = {
      head: Buffer.concat([head, passed.subarray(0, EDGE_BYTES - head.length)]),
      tail: Buffer.concat([tail, passed.subarray(-EDGE_BYTES)]).subarray(-EDGE_BYTES),
    }
    super.consume(bytes, lineBreaks)
  }
}
