import { createHash } from 'node:crypto'
import { resolve } from 'node:path'
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js'
import { Cursor, type Place } from '../../../connectors/read/cursor.js'
import { describeFile, type FoundFile, statOf } from '../../../connectors/read/find-files.js'
import { BYTE_ORDER_MARK_BYTES, chunksOfFile } from '../../../connectors/read/input.js'
import { WatershedError } from '../../../model/errors.js'
import type { Surroundings } from '../contract.js'
import type { SurveyedFile } from './layout.js'

const STAMP_LENGTH = 11

export function stampOf({ stamp }: FoundFile): string | null {
  return stamp === undefined ? null : createHash('sha256').update(stamp).digest('base64').slice(0, STAMP_LENGTH)
}

/** The text of a surveyed file between two places; by default, all of it. */
export class Stretch {
  /** A stamp under which the text is known to be as it was. */
  #trusted: string | null

  constructor(
    readonly file: SurveyedFile,
    readonly surroundings: Surroundings,
    readonly start?: Place,
    readonly end?: Place,
  ) {
    const [, , , stamp] = file
    this.#trusted = stamp
  }

  /** Reads the text only if the file has been touched, or is too fresh for that to show. */
  async isIntact(): Promise<boolean> {
    const [name, , size, , bytes, checksum] = this.file
    const { owner, directory, signal } = this.surroundings
    if (statOf(resolve(directory, name)) === undefined) return false
    const found = describeFile(owner, name, directory)
    const stamp = stampOf(found)
    if (stamp !== null && stamp === this.#trusted) return true
    if (found.size < size) return false
    let cursor: Cursor | undefined
    try {
      cursor = await this.open()
      const isSame = await cursor.resume(this.end ?? { bytes, checksum, line: 0 }, signal)
      if (isSame) this.#trusted = stamp
      return isSame
    } catch (error) {
      // It could be unpacked and decoded when it was surveyed. An error with a cause is the disk's.
      if (error instanceof WatershedError && error.cause === undefined && !signal.aborted) return false
      throw error
    } finally {
      await cursor?.close()
    }
  }

  async expectIntact(): Promise<void> {
    if (!(await this.isIntact())) throw this.changed()
  }

  /** A cursor at the start, which ends where the file did when it was surveyed. */
  async open(): Promise<Cursor> {
    const [name, , size] = this.file
    const { owner, directory, signal } = this.surroundings
    const { path, gzip } = describeFile(owner, name, directory)
    const { start } = this
    const offset = start === undefined || gzip ? undefined : offsetOf(path, size, start)
    const cursor = new Cursor({
      name,
      gzip,
      isText: offset !== undefined,
      open: () => chunksOfFile(path, size, offset),
    })
    try {
      if (start === undefined) return cursor
      if (offset !== undefined) cursor.place = { ...start }
      else if (!(await cursor.resume(start, signal))) throw this.changed()
      return cursor
    } catch (error) {
      await cursor.close()
      throw error
    }
  }

  changed(): WatershedError {
    return new WatershedError(
      `${this.surroundings.owner} cannot be read on: "${this.file[0]}" has changed or gone since the run began. ` +
        'Run the workflow again, and leave the file as it is meanwhile.',
    )
  }
}

/** Where a place lies in the file, unless that is UTF-16. */
function offsetOf(path: string, size: number, { bytes }: Place): number | undefined {
  const [head = new Uint8Array()] = chunksOfFile(path, Math.min(size, BYTE_ORDER_MARK_BYTES))
  const marked = getBOMEncoding(head)
  return marked === null ? bytes : marked === 'utf-8' ? bytes + BYTE_ORDER_MARK_BYTES : undefined
}
