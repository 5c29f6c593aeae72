import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { gzipSync } from 'node:zlib'
import { createTar } from 'nanotar'
import { globSync } from 'tinyglobby'

interface Manifest {
  name: string
  version: string
  files: string[]
  engines: Record<string, string>
  devDependencies: Record<string, string>
}

export const ENGINE_FOLDER: string = fileURLToPath(new URL('../../..', import.meta.url))
export const engine: Manifest = JSON.parse(readFileSync(join(ENGINE_FOLDER, 'package.json'), 'utf8'))

/**
 * The running engine, as a tarball that npm can install. A link to its folder would not do: that may lie in a cache,
 * and npm would try to build it. `npm pack` would try the same.
 */
export function packEngine(): Uint8Array {
  const paths = globSync([...engine.files, 'README.md', 'LICENSE'], { cwd: ENGINE_FOLDER, dot: true })
  const entries = paths
    .sort()
    .map((path) => ({ name: `package/${path}`, data: readFileSync(join(ENGINE_FOLDER, path)) }))
  // It is built already.
  const manifest = { name: 'package/package.json', data: JSON.stringify({ ...engine, scripts: undefined }, null, 2) }
  return gzipSync(createTar([manifest, ...entries]))
}
