// What a survey notes of files, so that any process can go to any object. Part of the stored format.
import type { Place } from '../../../connectors/read/cursor.js'
import type { Reading } from '../../../connectors/table/cells.js'
import type { Layout } from '../../../connectors/table/layout.js'

const MARKS_MAX = 256

/** A tuple, since a glob may match thousands. */
export type SurveyedFile = [
  name: string,
  objects: number,
  /** As it is stored. */
  size: number,
  /** A digest of the file's stamp; null if it was too fresh to have one. */
  stamp: string | null,
  /** These two are of its whole text, as in a `Place`. */
  bytes: number,
  checksum: number,
  /** An index into `tables`, or -1. */
  table: number,
]

/** A place between two objects. The start of each file is one too, without being noted. */
export interface Mark {
  /** An index into `files`. */
  file: number
  /** Of that file, before this place. */
  objects: number
  place: Place
}

export interface FilesLayout {
  files: SurveyedFile[]
  /** In the collection's order. */
  marks: Mark[]
  tables: Layout[]
  readings: [column: string, reading: Reading][]
}

/** Keeps evenly spread marks of a pass whose length is not known. */
export class Marks {
  kept: Mark[] = []
  #stride = 1
  #offered = 0

  offer(file: number, objects: number, place: Place): void {
    if (++this.#offered % this.#stride !== 0) return
    this.kept.push({ file, objects, place: { ...place } })
    if (this.kept.length < MARKS_MAX) return
    this.kept = this.kept.filter((_, index) => index % 2 === 1)
    this.#stride *= 2
  }
}
