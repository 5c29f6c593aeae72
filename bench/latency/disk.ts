import { closeSync, fsyncSync, openSync, rmSync, writeSync } from 'node:fs'
import { join } from 'node:path'

const SYNCS = 500
const BLOCK = Buffer.alloc(4096, 1)

/** The milliseconds that each of many syncs takes, of one block that is written over: the least that a commit could. */
export function timeSyncs(folder: string): number[] {
  const file = join(folder, 'sync')
  const descriptor = openSync(file, 'w')
  try {
    return Array.from({ length: SYNCS }, () => {
      const before = performance.now()
      writeSync(descriptor, BLOCK, 0, BLOCK.length, 0)
      fsyncSync(descriptor)
      return performance.now() - before
    })
  } finally {
    closeSync(descriptor)
    rmSync(file)
  }
}
