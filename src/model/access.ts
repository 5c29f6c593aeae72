// What a token may do.
import { deadStreamOf, type ModuleSpec } from './catalog.js'
import type { Head } from './log.js'

/** Plain JSON, stored as it is. */
export interface TokenSpec {
  /** Public: it is also the start of the token. */
  id: string
  name: string | null
  /** SHA-256 of the whole token, which is random enough to need no slow hash. */
  hash: string
  /** Patterns of streams, in which `*` stands for any text. */
  read: string[]
  write: string[]
  /** It may read and write every stream, and operate modules. */
  admin: boolean
  /** Requests a second on each host, in place of the host's own limit. */
  rate: number | null
  createdAt: number
  expiresAt: number | null
}

/** How old a host's knowledge of tokens may be. Revoking one takes as long. */
export const TOKENS_MS_MAX = 100

/** The engine writes these about the module whose name they begin with. They quote what that has read and written. */
const ABOUT_A_MODULE = /^(.+)\.(?:dead|late|shed|scaling|redrive(?:-\d+)?)$/

export function isAboutModule(stream: string): boolean {
  return ABOUT_A_MODULE.test(stream)
}

/** Not a regular expression, whose time could grow with the number of stars. */
export function matchesPattern(pattern: string, name: string): boolean {
  const [first, ...rest] = pattern.split('*')
  const last = rest.pop()
  if (last === undefined) return name === first
  let at = name.startsWith(first!) ? first!.length : Number.POSITIVE_INFINITY
  for (const part of rest)
    at = name.includes(part, at) && at <= name.length ? name.indexOf(part, at) + part.length : Number.POSITIVE_INFINITY
  return at <= name.length - last.length && name.endsWith(last)
}

/** A token's rights in a store, as that stands at one moment. */
export class Access {
  readonly readsAll: boolean

  constructor(
    readonly token: TokenSpec,
    private readonly headOf: (stream: string) => Pick<Head, 'quotes'>,
  ) {
    this.readsAll = token.admin || token.read.includes('*')
  }

  mayRead(stream: string, within: readonly string[] = []): boolean {
    if (this.readsAll || within.includes(stream)) return true
    if (!this.token.read.some((pattern) => matchesPattern(pattern, stream))) return false
    const module = ABOUT_A_MODULE.exec(stream)?.[1]
    return module === undefined || this.mayReadQuotesOf(module, [...within, stream])
  }

  /** What the engine writes about a module comes back to it as input, so nobody else may. */
  mayWrite(stream: string): boolean {
    const { admin, write } = this.token
    return !isAboutModule(stream) && (admin || write.some((pattern) => matchesPattern(pattern, stream)))
  }

  /** Its state, logs and errors may hold anything that it has read or written. */
  maySee({ name }: Pick<ModuleSpec, 'name'>): boolean {
    return this.readsAll || this.mayReadQuotesOf(name, [])
  }

  private mayReadQuotesOf(module: string, within: readonly string[]): boolean {
    return this.headOf(deadStreamOf(module)).quotes?.every((stream) => this.mayRead(stream, within)) ?? true
  }
}
