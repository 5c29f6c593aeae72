import { CR, LF } from './cursor.js'

export const SPACE = 0x20
export const COMMA = 0x2c
export const OPEN_ARRAY = 0x5b
export const CLOSE_ARRAY = 0x5d
const QUOTE = 0x22
const COLON = 0x3a
const BACKSLASH = 0x5c
const OPEN_OBJECT = 0x7b
const CLOSE_OBJECT = 0x7d

/** Finds where one JSON value ends, a chunk at a time. It only frames: whether the value is valid is for `parse`. */
export class JsonValueEnd {
  lineBreaks = 0
  #objects = 0
  #arrays = 0
  #inString = false
  #escaped = false
  /** The last byte that was neither space nor inside a string; 0 before the first. */
  #previous = 0
  /** Spaces since the line began, or -1 once it has had anything else. */
  #indent = -1

  constructor(readonly ownIndent: number) {}

  /** The index after the value's last byte, or -1 if it goes on past `bytes`. */
  find(bytes: Buffer, from: number): number {
    for (let at = from; at < bytes.length; at++) {
      const byte = bytes[at]!
      // No string holds a raw line break, so a missing quote costs one value and not the rest of the file.
      if (this.#inString && byte !== LF) {
        if (this.#escaped) this.#escaped = false
        else if (byte === BACKSLASH) this.#escaped = true
        else if (byte === QUOTE) this.#inString = false
        continue
      }
      const isOutermost = this.#objects + this.#arrays === 0
      if (isOutermost && this.#previous !== 0 && endsBareValue(byte)) return at
      if (byte === LF) {
        this.#inString = this.#escaped = false
        this.lineBreaks++
        this.#indent = 0
      } else if (byte <= SPACE) {
        if (this.#indent >= 0) this.#indent++
      } else {
        if (byte === OPEN_OBJECT && this.#beginsNextValue()) return at
        if (this.#closesValue(byte)) return at + 1
        this.#previous = byte
        this.#indent = -1
      }
    }
    return -1
  }

  /** An object where none may stand, in line with this value's start: this one lacks a closing brace. */
  #beginsNextValue(): boolean {
    return this.#indent === this.ownIndent && this.#arrays === 0 && this.#previous !== COLON
  }

  #closesValue(byte: number): boolean {
    if (byte === QUOTE) this.#inString = true
    else if (byte === OPEN_OBJECT) this.#objects++
    else if (byte === OPEN_ARRAY) this.#arrays++
    else if (byte === CLOSE_OBJECT) this.#objects--
    else if (byte === CLOSE_ARRAY) this.#arrays--
    return (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) && this.#objects + this.#arrays <= 0
  }
}

function endsBareValue(byte: number): boolean {
  return byte === COMMA || byte === CLOSE_ARRAY || byte === LF || byte === CR || byte === OPEN_OBJECT
}
