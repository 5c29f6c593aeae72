import { randomUUID } from 'node:crypto'
import { open, unlink } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Document } from 'mongodb'
import { type Batch, batchesIn, batchesOf } from './cursor.js'
import type { Link } from './link.js'

/**
 * A view cannot be read on from the middle, and its cursor would not outlast a long rest. So it is first copied, at the
 * server's pace, to a file that has no name and therefore goes with the process.
 */
export async function* unsteadyBatches(link: Link, find: Document): AsyncGenerator<Batch> {
  const path = join(tmpdir(), `watershed-view-${randomUUID()}`)
  const file = await open(path, 'ax+', 0o600)
  try {
    await unlink(path)
    const sizes = await link.run(async (connection) => {
      const sizes: number[] = []
      let written: Buffer | undefined
      await file.truncate()
      for await (const { bytes } of batchesOf(link, connection, { ...find, allowDiskUse: true })) {
        if (bytes === written) continue
        await file.appendFile(bytes)
        sizes.push(bytes.length)
        written = bytes
      }
      return sizes
    })
    let position = 0
    for (const size of sizes) {
      const { buffer } = await file.read(Buffer.alloc(size), 0, size, position)
      position += size
      yield* batchesIn(buffer)
    }
  } finally {
    await file.close()
  }
}
