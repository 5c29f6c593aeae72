/** Its message ends a sentence that begins "The regular expression …". */
export class RegexProblem extends Error {}

export function invalid(fact: string): RegexProblem {
  return new RegexProblem(`is not valid: ${fact}.`)
}

export function unsupported(feature: string, wayOut = 'Write the pattern without it.'): RegexProblem {
  return new RegexProblem(`uses ${feature}, which JavaScript cannot match as MongoDB does. ${wayOut}`)
}

/** A place in a pattern. */
export class Scanner {
  private position = 0
  /** Between `\Q` and `\E`, where every character stands for itself. */
  isQuoting = false

  constructor(
    private readonly pattern: string,
    /** The pattern is a RegExp's source, which may hold `\u` escapes and `[^]`. */
    readonly isJavaScript: boolean,
  ) {}

  get isAtEnd(): boolean {
    return this.position >= this.pattern.length
  }

  sees(text: string): boolean {
    return this.pattern.startsWith(text, this.position)
  }

  take(text: string): boolean {
    const isThere = this.sees(text)
    if (isThere) this.position += text.length
    return isThere
  }

  /** `token` must be sticky. */
  peek(token: RegExp): RegExpExecArray | null {
    token.lastIndex = this.position
    return token.exec(this.pattern)
  }

  /** `token` must be sticky. */
  match(token: RegExp): RegExpExecArray | null {
    const found = this.peek(token)
    if (found !== null) this.position += found[0].length
    return found
  }

  takeCodePoint(): number {
    const codePoint = this.pattern.codePointAt(this.position)!
    this.position += codePoint > 0xffff ? 2 : 1
    return codePoint
  }

  /** Steps over one `\Q` or `\E`, if it is next. */
  takeQuoteMark(): boolean {
    if (this.take('\\E')) this.isQuoting = false
    else if (!this.isQuoting && this.take('\\Q')) this.isQuoting = true
    else return false
    return true
  }
}
