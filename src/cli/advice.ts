// The library's advice is for code, and knows no store. These make it fit to follow at a prompt.
import { shellWord } from './wording.js'

/** A command in quotes, or one that ends its line after a colon. */
const COMMAND = /(?<=")watershed [a-z]+[^"\n]*(?=")|(?<=: )watershed [a-z]+[^"\n]*$/gm

/** Without its store, a command that is pasted would act on another. */
export function withStoreFlag(message: string, store: string): string {
  return message.replace(COMMAND, (command) =>
    command.includes(' --store ') ? command : `${command} --store ${shellWord(store)}`,
  )
}

/** Names the flags of `write` in place of the options of `fileSource`. */
export function withWriteFlags(message: string): string {
  return message
    .replace(/(?<=[Ss]et |type in )"(format|types)"|(?<=^The write has )"(columns|types|delimiter)"/g, '--$1$2')
    .replace(/the format '(\w+)'/g, '--format $1')
    .replace(/types: \{ "(.*)": '(\w+)' \}/, (_, name, type) => `--types ${shellWord(`${name}=${type}`)}`)
}
