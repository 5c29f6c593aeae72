import { printable, shortened } from '../wording.js'

const WIPE = '\r\x1b[K'

export const isLive: boolean = process.stderr.isTTY === true && process.env.TERM !== 'dumb'

/** For the line of a process that has died. */
export function wipeStatusLine(): void {
  if (isLive) process.stderr.write(WIPE)
}

/** The last line of a terminal, which gives way to whatever this process and its modules print. */
export class StatusLine {
  private readonly write = process.stderr.write.bind(process.stderr)
  private shown = false
  /** Somebody has printed part of a line, which must not be wiped. */
  private midLine = false

  constructor() {
    for (const output of [process.stdout, process.stderr].filter(({ isTTY }) => isTTY)) {
      const write = output.write.bind(output) as (...parts: unknown[]) => boolean
      output.write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean => {
        this.wipe()
        if (chunk.length > 0) this.midLine = chunk.at(-1) !== '\n' && chunk.at(-1) !== 0x0a
        return write(chunk, ...rest)
      }
    }
  }

  show(text: string): void {
    // A line that wrapped could not be wiped.
    const line = shortened(printable(text), (process.stderr.columns || 80) - 1)
    this.write(`${this.midLine ? '\n' : WIPE}${line}`)
    this.shown = true
    this.midLine = false
  }

  wipe(): void {
    if (this.shown) this.write(WIPE)
    this.shown = false
  }
}
