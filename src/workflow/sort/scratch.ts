import { closeSync, readSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { openNamelessFile } from '../../connectors/nameless-file.js'
import { WatershedError } from '../../model/errors.js'
import { limits } from '../../model/limits.js'

/** Bytes, or where they lie in the file. */
export type Kept = Uint8Array | { at: number; length: number }

/** Keeps blocks of bytes: the first in memory, and the rest in a temporary file. */
export class Scratch {
  bytes = 0
  private descriptor: number | undefined
  private fileBytes = 0

  keep(block: Uint8Array): Kept {
    this.bytes += block.length
    if (this.bytes <= limits.spoolBytesMax) return block
    try {
      this.descriptor ??= openNamelessFile()
      writeFileSync(this.descriptor, block)
    } catch (error) {
      throw new WatershedError(
        `Objects that do not fit in memory cannot be written to ${tmpdir()}: ${(error as Error).message}. Make room there, or set TMPDIR.`,
      )
    }
    this.fileBytes += block.length
    return { at: this.fileBytes - block.length, length: block.length }
  }

  fetch(kept: Kept): Uint8Array {
    if (kept instanceof Uint8Array) return kept
    if (this.descriptor === undefined) throw new WatershedError('"objects" was walked after its call had ended.')
    const block = Buffer.allocUnsafeSlow(kept.length)
    readSync(this.descriptor, block, 0, kept.length, kept.at)
    return block
  }

  close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor)
    this.descriptor = undefined
  }
}
