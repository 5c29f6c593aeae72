import { resolve } from 'node:path'
import type { ReadContext } from '../../define/source.js'
import { formatOf, isTable } from '../format.js'
import { describeFile, findFiles, matchingNames, statOf } from '../read/find-files.js'
import type { ReadFileOptions } from '../read/options.js'
import { type FilePosition, staleError, verifyMarks } from '../read/position.js'
import { edgesOf, fingerprintOf } from './fingerprint.js'
import type { Listing } from './listing.js'
import { firstMark, type Memory } from './marks.js'
import { followedFormatOf } from './names.js'
import type { Texts } from './texts.js'

/** Refuses what could never be followed. A file that is not there yet is waited for. */
export async function checkFollowed(
  owner: string,
  pattern: string,
  directory: string,
  options: ReadFileOptions,
): Promise<void> {
  if (statOf(resolve(directory, pattern)) !== undefined) describeFile(owner, pattern, directory)
  const names = await matchingNames(pattern, directory)
  const formats = names.map((name) => followedFormatOf(owner, name, options))
  // The ending of a pattern such as `logs/*` or `*.{csv,tsv}` says nothing yet.
  if (names.length === 0 && !/[*?\]})]$/.test(pattern)) followedFormatOf(owner, pattern, options)
  if (options.types === undefined || !formats.some(isTable)) return
  const { findLayouts } = await import('../table/plan.js')
  const files = names.map((name, index) => ({ input: describeFile(owner, name, directory), format: formats[index]! }))
  // A header that is still being written would seem to lack columns.
  const settled = files.filter(({ input }) => input.stamp !== undefined)
  if (settled.length === files.length) await findLayouts(owner, settled, options)
}

/** The memory of a source that has not followed before. It goes on from whatever it read without `follow`. */
export async function firstMemory(
  owner: string,
  pattern: string,
  options: ReadFileOptions,
  context: ReadContext<FilePosition>,
  listing: Listing,
  texts: Texts,
): Promise<Memory> {
  const { position, directory } = context
  const files = [...listing.files.values()]
  const horizon = files.reduce((latest, file) => (file.isMatched ? latest : Math.max(latest, file.modifiedAt)), 0)
  const memory: Memory = { marks: [], lost: [], horizon, readings: position?.readings ?? [] }
  if (position === undefined) return memory
  const byName = new Map(files.map((file) => [file.name, file]))
  for (const { name, place, layout } of (
    await verifyMarks(await findFiles(owner, pattern, directory), context)
  ).values()) {
    const file = byName.get(name)
    if (file === undefined) throw staleError(context.name, `"${name}", which it has read, is gone`)
    const fingerprint = fingerprintOf(await edgesOf(texts, file, place.bytes))
    memory.marks.push({
      ...firstMark(file, formatOf(owner, name, options)),
      place,
      fingerprint,
      layout: position.layouts[layout ?? -1],
    })
  }
  return memory
}
