import { readFileSync, writeFileSync } from 'node:fs'

/** Flips a bit of this text wherever a file that nobody has open holds it. */
export function damage(file: string, text: string): void {
  const bytes = readFileSync(file)
  if (!bytes.includes(text)) throw new Error(`"${text}" is not in ${file}.`)
  for (let at = bytes.indexOf(text); at >= 0; at = bytes.indexOf(text)) bytes[at]! ^= 1
  writeFileSync(file, bytes)
}
