// Records as coloured text. Nothing here is ever markup.
import type { ComponentChild } from 'preact'
import { useMemo } from 'preact/hooks'
import { stringify } from '../../src/remote/index.js'
import { cut } from '../format.js'

const LINE_LENGTH_MAX = 400
const BLOCK_LENGTH_MAX = 20_000
const TOKEN = /(\{"\$date":"[^"]*"\})|("(?:[^"\\]|\\.)*"?)(:)?|(\[\]|\{\}|[{}[\],])|[^"{}[\],]+/g
/** They would hide text, or turn it round. */
const INVISIBLE = /[\u007f-\u009f\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff]/g

function textOf(value: unknown, lengthMax: number): string {
  const escaped = (sign: string): string => `\\u${sign.charCodeAt(0).toString(16).padStart(4, '0')}`
  return cut(stringify(value ?? null), lengthMax).replace(INVISIBLE, escaped)
}

/** Copied, since a slice of a long text keeps all of it in memory. */
export const lineOf = (value: unknown): string => structuredClone(textOf(value, LINE_LENGTH_MAX))

/** One line, for scanning: with no outer braces, and no quotes around plain field names. */
export function JsonLine({ text }: { text: string }) {
  return useMemo(() => {
    const inner = /^\{"(?!\$date")/.test(text) ? text.slice(1).replace(/\}$/, '') : text
    const parts = Array.from(inner.matchAll(TOKEN), ([token, date, quoted, colon, sign]) => {
      if (date) return <span class="json-date">{date.slice(10, -2)}</span>
      if (colon) return `${/^"[\w$-]+"$/.test(quoted!) ? quoted!.slice(1, -1) : quoted}: `
      if (sign) return sign === ',' ? ', ' : sign
      return <span class={quoted ? 'json-string' : 'json-number'}>{token}</span>
    })
    return <code class="json">{parts}</code>
  }, [text])
}

/** Indented, in the text form that filters take. */
export function JsonBlock({ value }: { value: unknown }) {
  return useMemo(() => {
    let depth = 0
    const lineBreak = (): string => `\n${'  '.repeat(Math.max(0, depth))}`
    const tokens = textOf(value, BLOCK_LENGTH_MAX).matchAll(TOKEN)
    const parts = Array.from(tokens, ([token, date, quoted, colon, sign]): ComponentChild => {
      if (colon) return `${token} `
      if (!sign) return <span class={date ? 'json-date' : quoted ? 'json-string' : 'json-number'}>{token}</span>
      if (sign.length > 1) return sign
      depth += Number('{['.includes(sign)) - Number('}]'.includes(sign))
      return '}]'.includes(sign) ? lineBreak() + sign : sign + lineBreak()
    })
    return <pre class="json">{parts}</pre>
  }, [value])
}
