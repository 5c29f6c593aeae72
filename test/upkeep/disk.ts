import { statSync } from 'node:fs'
import { join } from 'node:path'
import type { StreamStatus } from '../../dist/index.js'
import { type Lab, range } from '../engine/kit.js'

export const MIB = 2 ** 20

/** Of the database and its write-ahead log. */
export function diskBytesOf(store: string): number {
  const sizeOf = (name: string): number => statSync(join(store, name), { throwIfNoEntry: false })?.size ?? 0
  return sizeOf('watershed.db') + sizeOf('watershed.db-wal')
}

/** Numbered records of 64 KiB. */
export function bulky(count: number, first = 0): { n: number; bytes: Uint8Array }[] {
  return range(count, first).map((n) => ({ n, bytes: new Uint8Array(1 << 16) }))
}

export async function streamIn(lab: Lab, name: string): Promise<StreamStatus> {
  return (await lab.ws.streams()).find((stream) => stream.name === name)!
}
