import { randomUUID } from 'node:crypto'
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { WatershedError } from '../../../model/errors.js'
import { limits } from '../../../model/limits.js'

/** Bytes that wait between the server and the workflow, so that no statement has to wait for an activity. */
export class Backlog {
  bytes = 0
  private readonly held: Buffer[] = []
  /** The sizes of the blocks in the file, which come after those held. */
  private readonly filed: number[] = []
  private file: number | undefined

  add(block: Buffer): void {
    this.bytes += block.length
    if (this.bytes <= limits.spoolBytesMax) this.held.push(block)
    else this.addToFile(block)
  }

  *blocks(): Generator<Buffer> {
    yield* this.held
    let position = 0
    for (const size of this.filed) {
      const block = Buffer.allocUnsafe(size)
      for (let at = 0; at < size; ) at += readSync(this.file!, block, at, size - at, position + at)
      position += size
      yield block
    }
  }

  close(): void {
    if (this.file !== undefined) closeSync(this.file)
    this.file = undefined
  }

  private addToFile(block: Buffer): void {
    try {
      if (this.file === undefined) {
        const path = join(tmpdir(), `watershed-rows-${randomUUID()}`)
        this.file = openSync(path, 'wx+', 0o600)
        // With no name, it is gone however the process ends.
        unlinkSync(path)
      }
      writeFileSync(this.file, block)
      this.filed.push(block.length)
    } catch (error) {
      throw new WatershedError(
        `A table's rows cannot be kept in ${tmpdir()}: ${(error as Error).message}. Set TMPDIR to a folder with room.`,
      )
    }
  }
}
