import { formatByExtension, formatOf } from '../../../connectors/format.js'
import { findFiles, missingFile } from '../../../connectors/read/find-files.js'
import type { FileCollection } from '../../../define/collection.js'
import type { Source, Surroundings } from '../contract.js'
import type { FilesLayout } from './layout.js'
import { formatOptionsOf } from './options.js'
import { readPiece } from './read-piece.js'
import { Stretch } from './stretch.js'
import { surveyFiles } from './survey.js'

/** The files that a path or glob names, in order of name, as one collection. */
export async function openSource(collection: FileCollection, surroundings: Surroundings): Promise<Source> {
  const { owner, directory } = surroundings
  const options = formatOptionsOf(owner, collection)
  // A glob's ending may not tell the format; each of its files is judged by the survey.
  if (options.format !== undefined || formatByExtension(collection.file)) formatOf(owner, collection.file, options)
  const source: Source<FilesLayout> = {
    async survey(questions) {
      const found = await findFiles(owner, collection.file, directory)
      if (found.length === 0) throw missingFile(owner, collection.file, directory)
      return surveyFiles(found, options, questions, surroundings)
    },
    async isUnchanged({ layout: { files } }) {
      const found = await findFiles(owner, collection.file, directory)
      if (found.length !== files.length) return false
      if (files.some(([name, , size], index) => found[index]!.name !== name || found[index]!.size !== size))
        return false
      for (const file of files) if (!(await new Stretch(file, surroundings).isIntact())) return false
      return true
    },
    read: ({ layout }, query) => readPiece(layout, query, options, surroundings),
    async close() {},
  }
  return source
}
