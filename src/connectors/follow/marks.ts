import { relative, resolve } from 'node:path'
import type { Format } from '../format.js'
import type { Place } from '../read/cursor.js'
import { type FilePosition, indexIn } from '../read/position.js'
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
  /** One `StoredMark` on each line. */
  marks: string
  lost: string
  horizon: number
}

export function firstMark({ id, born, path }: SeenFile, format: Format): Mark {
  return { id, born, path, format, place: { bytes: 0, checksum: 0, line: 1 }, fingerprint: [0, 0] }
}

/** Gives the positions of one look. Each mark is stored as JSON, which is made again only for one that has moved. */
export class Positions {
  readonly #layouts: Layout[] = []
  readonly #texts = new Map<Mark, string>()

  constructor(
    private readonly options: string,
    private readonly directory: string,
  ) {}

  of(memory: Memory, moved?: Mark): FollowPosition {
    if (moved !== undefined) this.#texts.delete(moved)
    const [marks, lost] = [memory.marks.map(this.#textOf), memory.lost.map(this.#textOf)]
    return {
      ...memory,
      options: this.options,
      marks: marks.join('\n'),
      lost: lost.join('\n'),
      layouts: [...this.#layouts],
    }
  }

  readonly #textOf = (mark: Mark): string => {
    let text = this.#texts.get(mark)
    if (text === undefined) {
      const layout = mark.layout && indexIn(this.#layouts, mark.layout)
      text = JSON.stringify({ ...mark, path: relative(this.directory, mark.path), layout } satisfies StoredMark)
      this.#texts.set(mark, text)
    }
    return text
  }
}

export function memoryOf({ marks, lost, horizon, readings, layouts }: FollowPosition, directory: string): Memory {
  const restore = (lines: string): Mark[] =>
    (lines === '' ? [] : lines.split('\n')).map((line) => {
      const mark: StoredMark = JSON.parse(line)
      return { ...mark, path: resolve(directory, mark.path), layout: layouts[mark.layout ?? -1] }
    })
  return { marks: restore(marks), lost: restore(lost), horizon, readings }
}
