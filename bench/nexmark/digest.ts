import { readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'

const LF = 0x0a

/** Stands for a multiset of lines: their number, and the sums of two hashes of each. */
export class Digest {
  private lines = 0
  private first = 0
  private second = 0

  /** Takes whole lines. */
  add(bytes: Buffer): void {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
    for (let at = 0; at < bytes.length; at++) {
      const end = bytes.indexOf(LF, at)
      if (end < 0) throw new Error('The last line has no line break.')
      let first = end - at
      let second = ~first
      while (at < end) {
        const width = at + 4 <= end ? 4 : 1
        const word = width === 4 ? view.getInt32(at, true) : bytes[at]!
        first = Math.imul(first ^ word, 0x85ebca6b)
        first ^= first >>> 13
        second = Math.imul(second ^ word, 0xc2b2ae35)
        second ^= second >>> 16
        at += width
      }
      this.lines++
      this.first = (this.first + Math.imul(first, 0x27d4eb2f)) | 0
      this.second = (this.second + Math.imul(second, 0x165667b1)) | 0
    }
  }

  /** A file, or a folder of parts. Names that start with "." are not committed. */
  addPath(path: string): this {
    if (!statSync(path).isDirectory()) this.add(readFileSync(path))
    else for (const name of readdirSync(path)) if (!name.startsWith('.')) this.addPath(join(path, name))
    return this
  }

  toString(): string {
    return `${this.lines} lines with the hash ${[this.first, this.second].map((sum) => (sum >>> 0).toString(16)).join('-')}`
  }
}
