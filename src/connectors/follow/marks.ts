import { relative, resolve } from 'node:path'
import type { Format } from '../format.js'
import type { Place } from '../read/cursor.js'
import type { FilePosition } from '../read/position.js'
import { indexIn } from '../read/position.js'
import type { Layout } from '../table/layout.js'
import type { Fingerprint } from './fingerprint.js'
import type { SeenFile } from './seen-file.js'

/** How far a followed file has been read, and how to know it again under another name. */
export interface Mark extends Pick<SeenFile, 'id' | 'born' | 'path'> {
  format: Format
  place: Place
  fingerprint: Fingerprint
  /** While the file has this stamp, it has no more whole lines. */
  stamp?: string
  /** Nothing at all followed `place` when it was last read. */
  atEnd?: boolean
  /** It has left the name that its writer uses, so it will soon stop growing. */
  isRotated?: boolean
  /** Ids and stamps of files that hold nothing but a beginning of this one, as before a truncation. */
  copies?: string[]
  /** For a table. Until `place` moves, that of the file which had its name before. */
  layout?: Layout
}

/** All that a followed source remembers. */
export interface Memory {
  marks: Mark[]
  /** Of the last files to vanish, which may turn up again. */
  lost: Mark[]
  /** A rotated file that was last modified by this time has been read, or is older than the source. */
  horizon: number
  readings: FilePosition['readings']
}

type StoredMark = Omit<Mark, 'layout'> & { layout?: number }

/** Part of the stored format. Paths are relative to the source's folder. */
export interface FollowPosition extends Pick<FilePosition, 'options' | 'layouts' | 'readings'> {
  marks: StoredMark[]
  lost: StoredMark[]
  horizon: number
}

export function firstMark({ id, born, path }: SeenFile, format: Format): Mark {
  return { id, born, path, format, place: { bytes: 0, checksum: 0, line: 1 }, fingerprint: [0, 0] }
}

export function positionOf(memory: Memory, options: string, directory: string): FollowPosition {
  const layouts: Layout[] = []
  const store = ({ path, layout, ...rest }: Mark): StoredMark => ({
    ...rest,
    path: relative(directory, path),
    layout: layout && indexIn(layouts, layout),
  })
  return { ...memory, options, marks: memory.marks.map(store), lost: memory.lost.map(store), layouts }
}

export function memoryOf({ marks, lost, horizon, readings, layouts }: FollowPosition, directory: string): Memory {
  const restore = ({ path, layout, ...rest }: StoredMark): Mark => ({
    ...rest,
    path: resolve(directory, path),
    layout: layouts[layout ?? -1],
  })
  return { marks: marks.map(restore), lost: lost.map(restore), horizon, readings }
}
