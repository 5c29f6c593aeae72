import { basename, dirname, extname } from 'node:path'
import { UsageError } from '../../model/errors.js'
import { type Format, formatByExtension, formatOf } from '../format.js'
import type { ReadFileOptions } from '../read/options.js'

const GZIP = /\.gz$/i
/** `.1`, `-20240131` or `.2024-01-31_12`. */
const NUMBERING = /[._-]\d[\d._T-]*$/

/** The file that a rotation such as `app.log.2.gz` came from. Any other path is given back. */
export function originOf(path: string): string {
  const unpacked = path.replace(GZIP, '')
  return unpacked.slice(0, unpacked.length - (NUMBERING.exec(basename(unpacked))?.[0].length ?? 0))
}

/** Whether a rotation could have given the file at `path` the name `copy`: also `app.log.old` and `app-1.log`. */
export function mayBeCopyOf(copy: string, path: string): boolean {
  if (copy === path) return false
  const origin = originOf(path)
  const ending = extname(origin)
  const stem = origin.slice(0, origin.length - ending.length)
  if (!copy.startsWith(stem) || dirname(copy) !== dirname(path)) return false
  if (copy.startsWith(origin)) return /^[._~-]/.test(copy.slice(origin.length))
  return /^[._-](?:\d|old|bak)/.test(copy.slice(stem.length)) && originOf(copy).endsWith(ending)
}

/** The format of a file or a pattern, which may end in a rotation's number or in `*`. */
export function followedFormatOf(owner: string, name: string, options: ReadFileOptions): Format {
  const plain = originOf(name.replace(/\.?\*$/, ''))
  const format = formatOf(owner, formatByExtension(plain) === undefined ? name : plain, options)
  if (format !== 'json') return format
  throw new UsageError(
    `${owner} cannot follow "${name}", because a JSON document does not grow line by line. ` +
      `If it has one object on each line, set "format" to 'ndjson'. Otherwise leave out "follow".`,
  )
}
