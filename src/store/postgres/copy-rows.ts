const SIGNATURE = Buffer.from('PGCOPY\n\xff\r\n\0', 'latin1')
const EXTENSION_LENGTH_AT = SIGNATURE.length + 4
const END = -1

/**
 * Reads the messages of a binary COPY, which hold a row each. It is the one way to get bytes as they are: the driver
 * decodes even binary results as UTF-8, and hex is twice the size. The fields are only lent.
 */
export function copyRows(onRow: (fields: (Buffer | null)[]) => void): (message: Buffer) => void {
  let isFirst = true
  return (message) => {
    let at = isFirst ? EXTENSION_LENGTH_AT + 4 + message.readInt32BE(EXTENSION_LENGTH_AT) : 0
    isFirst = false
    while (at < message.length) {
      const count = message.readInt16BE(at)
      if (count === END) return
      at += 2
      const fields: (Buffer | null)[] = []
      while (fields.length < count) {
        const length = message.readInt32BE(at)
        at += 4 + Math.max(length, 0)
        if (at > message.length) throw new Error('a row of a COPY came in pieces')
        fields.push(length < 0 ? null : message.subarray(at - length, at))
      }
      onRow(fields)
    }
  }
}
