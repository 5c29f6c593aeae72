import { tuning } from './tuning.js'

/**
 * Plain data with each run of bytes copied to a buffer of its own, which is added to `buffers` to be handed over.
 * That is one copy. Posting the bytes as they are makes two, of the whole buffer that they are a view of.
 */
export function withOwnBytes(value: unknown, buffers: ArrayBuffer[]): unknown {
  if (typeof value !== 'object' || value === null) return value
  if (value instanceof Uint8Array) {
    const copy = new Uint8Array(value)
    if (copy.length >= tuning.transferBytesMin) buffers.push(copy.buffer)
    return copy
  }
  if (Array.isArray(value)) return value.map((item) => withOwnBytes(item, buffers))
  const copy: Record<string, unknown> = { ...value }
  for (const key in copy) if (typeof copy[key] === 'object') copy[key] = withOwnBytes(copy[key], buffers)
  return copy
}

/** The buffers worth handing over, in plain data whose bytes each own their buffer. */
export function largeBuffersIn(value: unknown, buffers: ArrayBuffer[] = []): ArrayBuffer[] {
  if (value instanceof Uint8Array) {
    if (value.length >= tuning.transferBytesMin) buffers.push(value.buffer as ArrayBuffer)
  } else if (typeof value === 'object' && value !== null) {
    for (const item of Object.values(value)) largeBuffersIn(item, buffers)
  }
  return buffers
}
