import type { Attempt } from './request.js'

export type ServerEvent = Partial<Record<'id' | 'event' | 'data', string>>

/** Server-sent events as a host writes them, a chunk's worth at a time. One that is cut off is not given. */
export async function* eventsIn(response: Response, attempt: Attempt): AsyncGenerator<ServerEvent[]> {
  const reader = response.body!.getReader()
  const decoder = new TextDecoder()
  let [unfinished, event]: [string, ServerEvent] = ['', {}]
  for (;;) {
    const { done, value } = await attempt.hear(reader.read())
    if (done) return
    const lines = decoder.decode(value, { stream: true }).split('\n')
    lines[0] = unfinished + lines[0]
    unfinished = lines.pop()!
    const events: ServerEvent[] = []
    for (const line of lines) {
      const colon = line.indexOf(': ')
      if (colon > 0) event[line.slice(0, colon) as keyof ServerEvent] = line.slice(colon + 2)
      if (line !== '') continue
      events.push(event)
      event = {}
    }
    yield events
  }
}
