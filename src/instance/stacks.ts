import { findSourceMap, type SourceMapping } from 'node:module'
import { fileURLToPath } from 'node:url'

const BUNDLE_PLACE = /(watershed:\/\/bundle\/\w+):(\d+):(\d+)/

function inOwnFile(place: string, bundle: string, line: string, column: string): string {
  const found = findSourceMap(bundle)?.findEntry(Number(line) - 1, Number(column) - 1) as Partial<SourceMapping>
  if (!found?.originalSource?.startsWith('file:')) return place
  return `${fileURLToPath(found.originalSource)}:${found.originalLine! + 1}:${found.originalColumn! + 1}`
}

/** Makes this thread's stack traces point at users' own files. Node.js keeps a `data:` module's map, but does not apply it. */
export function mapStacks(): void {
  process.setSourceMapsEnabled(true)
  Error.prepareStackTrace = (error, frames) => {
    const lines = frames.map((frame) => `\n    at ${String(frame).replace(BUNDLE_PLACE, inOwnFile)}`)
    return Error.prototype.toString.call(error) + lines.join('')
  }
}
