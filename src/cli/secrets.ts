// A store's URL may hold a password, and may have been typed in the wrong place.
import { withoutSecrets } from '../store/url.js'

const STORE_URL = /(?:postgres(?:ql)?|mongodb(?:\+srv)?):\/\/.*/is

const words = process.argv.slice(2)
const secretUrls = words
  .flatMap((word) => STORE_URL.exec(word) ?? [])
  .filter((url) => url !== withoutSecrets(url))
  // One may be the start of another.
  .sort((a, b) => b.length - a.length)

/** For messages that quote what was typed. */
export function withoutTypedSecrets(text: string): string {
  return secretUrls.reduce((rest, url) => rest.replaceAll(url, () => withoutSecrets(url)), text)
}

/** Any user of the machine can list a process's arguments. A title is written over them. */
export function hideTypedSecrets(): void {
  if (secretUrls.length > 0) process.title = ['watershed', ...words.map(withoutTypedSecrets)].join(' ')
}
