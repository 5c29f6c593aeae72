// A stored bundle names its packages by placeholders, which each host resolves for itself.
import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { basename, dirname, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { UsageError } from '../../model/errors.js'

export const ENGINE_PACKAGE = 'watershed-streams'
const PLACEHOLDER = /"watershed-package:([\w-]+)"/g

export interface PackageUse {
  name: string
  importer: string
  /** By `require`, not `import`. */
  required: boolean
  /** The bundle cannot load without it. */
  atOnce: boolean
}

export function placeholderFor(use: PackageUse): string {
  return `watershed-package:${Buffer.from(JSON.stringify(use)).toString('base64url')}`
}

/** Makes a bundle loadable on this machine. */
export async function link(bundle: string, hash: string): Promise<string> {
  const places = new Map<string, string>()
  for (const [, encoded] of bundle.matchAll(PLACEHOLDER)) {
    places.set(encoded!, await locate(JSON.parse(Buffer.from(encoded!, 'base64url').toString())))
  }
  const linked = bundle.replace(PLACEHOLDER, (_, encoded: string) => JSON.stringify(places.get(encoded)))
  // Node.js finds the source map by this name, but only if it has the form of a URL with a host.
  return `${linked}\n//# sourceURL=watershed://bundle/${hash.slice(0, 12)}\n`
}

async function locate({ name, importer, required, atOnce }: PackageUse): Promise<string> {
  const engine = name === ENGINE_PACKAGE || name.startsWith(`${ENGINE_PACKAGE}/`)
  try {
    if (engine) {
      const path = createRequire(import.meta.url).resolve(name)
      return required ? path : pathToFileURL(path).href
    }
    // A host on another machine may keep the project in another place, and is then started from there.
    const from = existsSync(dirname(importer)) ? importer : resolve(basename(importer))
    if (required) return createRequire(from).resolve(name)
    const { moduleResolve } = await import('import-meta-resolve')
    return moduleResolve(name, pathToFileURL(from), new Set(['node', 'import']), false).href
  } catch (error) {
    // Code may try for a package and do without.
    if (!atOnce) return name
    const missing = /^(ERR_)?MODULE_NOT_FOUND$/.test((error as NodeJS.ErrnoException).code ?? '')
    if (missing && name === 'watershed')
      throw new UsageError(`${importer} imports "${name}". Did you mean "${ENGINE_PACKAGE}"?`)
    const why = missing
      ? 'which is not installed there. Install it with npm.'
      : `which failed: ${(error as Error).message}`
    throw new UsageError(`${importer} imports "${name}", ${why}`)
  }
}
