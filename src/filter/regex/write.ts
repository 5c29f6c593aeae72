import { unsupported } from './scanner.js'
import { canBeEmpty, type Node } from './tree.js'

type Of<Kind extends Node['kind']> = Extract<Node, { kind: Kind }>

/** Writes a parsed pattern as JavaScript, for the `u` flag. */
export class PatternWriter {
  /**
   * The groups that have certainly matched by now, as PCRE would have matched them. A reference to any other is
   * refused: where a group has not matched, PCRE fails the reference and JavaScript lets it pass.
   */
  private readonly settled: Of<'capture'>[] = []
  private atomics = 0
  private isBehind = false
  private isAtomic = false
  /** Counts the repeats of something that can be empty, where the two engines try matches in different orders. */
  private emptyRepeats = 0
  /** Only the `i` flag can make a reference ignore case. */
  needsCaseFlag = false

  write(node: Node): string {
    switch (node.kind) {
      case 'character':
      case 'anchor':
        return node.source
      case 'sequence':
        return node.items.map((item) => this.write(item)).join('')
      case 'choice':
        return `(?:${node.branches.map((branch) => this.uncertain(branch)).join('|')})`
      case 'capture': {
        const body = this.write(node.body)
        this.settled.push(node)
        return `(?<g${node.number}>${body})`
      }
      case 'atomic':
        return this.atomic(node)
      case 'look':
        return this.look(node)
      case 'repeat':
        return this.repeat(node)
      case 'reference':
        return this.reference(node)
    }
  }

  /** Writes a part whose groups count for nothing after it. */
  private uncertain(node: Node): string {
    const before = this.settled.length
    const source = this.write(node)
    this.settled.length = before
    return source
  }

  // JavaScript never backtracks into a lookahead, so a lookahead and a reference to it make an atomic group.
  private atomic({ body }: Of<'atomic'>): string {
    if (this.isBehind) throw unsupported('an atomic group or possessive quantifier inside a lookbehind')
    const name = `a${++this.atomics}`
    const outer = this.isAtomic
    this.isAtomic = true
    const source = this.write(body)
    this.isAtomic = outer
    return `(?=(?<${name}>${source}))\\k<${name}>`
  }

  private look({ isBehind, isNegative, body }: Of<'look'>): string {
    const outer = { isBehind: this.isBehind, settled: this.settled.length, emptyRepeats: this.emptyRepeats }
    this.isBehind = isBehind
    const source = this.write(body)
    this.isBehind = outer.isBehind
    if (isNegative || isBehind || this.emptyRepeats > outer.emptyRepeats) this.settled.length = outer.settled
    return `(?${isBehind ? '<' : ''}${isNegative ? '!' : '='}${source})`
  }

  private repeat({ min, max, isLazy, body }: Of<'repeat'>): string {
    const repeatsEmpty = min !== max && canBeEmpty(body)
    if (repeatsEmpty) this.emptyRepeats++
    if (repeatsEmpty && this.isAtomic) {
      throw unsupported('an atomic group or possessive quantifier that repeats something which can be empty')
    }
    const source = min === 0 || repeatsEmpty ? this.uncertain(body) : this.write(body)
    const quantifier = `{${min},${Number.isFinite(max) ? max : ''}}${isLazy ? '?' : ''}`
    return body.kind === 'character' ? source + quantifier : `(?:${source})${quantifier}`
  }

  private reference({ group, ignoresCase }: Of<'reference'>): string {
    if (this.isBehind) throw unsupported('a backreference inside a lookbehind')
    const capture = this.settled.find(({ number, name }) => group === number || group === name)
    if (capture === undefined) {
      throw unsupported(
        `a backreference to a group (${group}) that may not have matched`,
        'Refer only to a group that always matches before the reference.',
      )
    }
    this.needsCaseFlag ||= ignoresCase
    return `\\k<g${capture.number}>`
  }
}
