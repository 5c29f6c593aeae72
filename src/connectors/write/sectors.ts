// A crash cuts a write only between two sectors of the file, and after a power cut a sector may read as zeros.
import { crc32 } from 'node:zlib'
import { readRange } from './locked-file.js'

const SECTOR_BYTES = 512
const READ_BYTES = 2048 * SECTOR_BYTES

/** Stands for a large write: its length, and the CRC-32 of its part of each sector. Part of the stored format. */
export interface Sectors {
  length: number
  checksums: Uint32Array
}

const sectorOf = (offset: number): number => Math.floor(offset / SECTOR_BYTES)

/** The parts of `bytes` in each sector, if they lie at `offset` in a file. */
function* partsOf(bytes: Uint8Array, offset: number): Generator<Uint8Array> {
  for (let start = -(offset % SECTOR_BYTES); start < bytes.length; start += SECTOR_BYTES)
    yield new Uint8Array(
      bytes.buffer,
      bytes.byteOffset + Math.max(0, start),
      Math.min(start + SECTOR_BYTES, bytes.length) - Math.max(0, start),
    )
}

export function sectorsOf(bytes: Uint8Array, offset: number): Sectors {
  const checksums = new Uint32Array(sectorOf(offset + bytes.length - 1) - sectorOf(offset) + 1)
  let sector = 0
  for (const part of partsOf(bytes, offset)) checksums[sector++] = crc32(part)
  return { length: bytes.length, checksums }
}

/** Whether the file holds, from `offset` to its `size`, only what a crash may have left of that write. */
export function holdsOnly(descriptor: number, offset: number, size: number, { length, checksums }: Sectors): boolean {
  if (size > offset + length) return false
  for (let start = offset, sector = 0; start < size; ) {
    const end = Math.min(size, start - (start % SECTOR_BYTES) + READ_BYTES)
    for (const part of partsOf(readRange(descriptor, start, end - start), start))
      if (crc32(part) !== checksums[sector++] && part.some((byte) => byte !== 0)) return false
    start = end
  }
  return true
}
