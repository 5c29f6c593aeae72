import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks'
import type { RecordWithMeta } from '../../src/client/types.js'
import { HttpError } from '../../src/remote/index.js'
import { type Api, messageOf } from '../live/api.js'
import { sleep } from '../live/every.js'
import { useSystem } from '../live/system.js'
import { olderRecords } from './older.js'

const PAGE_ROWS = 100
const LIVE_ROWS_MAX = 200
const PAUSED_ROWS_MAX = 1000
const RENDER_MS = 250
/** More than this between two renders, and the page takes only the newest records each second. */
const BURST_MAX = 2000
const SKIM_MS = 1000

export interface Tail<Row> {
  /** Newest first, and always without a gap. Undefined until the host has answered. */
  rows: Row[] | undefined
  error: string | undefined
  paused: boolean
  skimming: boolean
  older: 'some' | 'loading' | 'none'
  setPaused(paused: boolean): void
  /** Pauses, since new rows would push those out. */
  loadOlder(): Promise<void>
  /** While true, rows stay still, so that a click lands on the one that it began on. */
  hold(held: boolean): void
}

/** What has arrived since the last render. With `anew`, it does not join on to what came before. */
interface Arrivals {
  records: RecordWithMeta[]
  count: number
  anew: boolean
  skimmedAt: number
}

async function gather(api: Api, stream: string, filter: string, into: Arrivals, over: AbortSignal): Promise<void> {
  let losses: number[] = []
  while (!over.aborted) {
    const turn = new AbortController()
    let isFirst = true
    const begin = (): void => {
      if (isFirst) Object.assign(into, { records: [], count: 0, anew: true })
      isFirst = false
    }
    try {
      const signal = AbortSignal.any([over, turn.signal])
      // The rows of before stay until the first record, or until it is plain that there is none.
      const onOpen = (): void => void setTimeout(begin, RENDER_MS)
      for await (const record of api.follow(stream, { filter, last: PAGE_ROWS, signal, onOpen })) {
        begin()
        if (into.records.push(record) > 2 * LIVE_ROWS_MAX) {
          into.records = into.records.slice(-LIVE_ROWS_MAX)
          into.anew = true
        }
        if (++into.count <= BURST_MAX) continue
        into.skimmedAt = Date.now()
        break
      }
    } catch (error) {
      // A reset has emptied the stream, or retention has overtaken the reader. If it keeps happening, it is damage.
      losses = [...losses.filter((at) => at > Date.now() - 5 * SKIM_MS), Date.now()]
      if (!(error instanceof HttpError && error.status === 410) || losses.length > 3) throw error
      Object.assign(into, { records: [], anew: true })
    } finally {
      turn.abort()
    }
    await sleep(SKIM_MS)
  }
}

function useHidden(): boolean {
  const [hidden, setHidden] = useState(document.hidden)
  useEffect(() => {
    const heed = (): void => setHidden(document.hidden)
    addEventListener('visibilitychange', heed)
    return () => removeEventListener('visibilitychange', heed)
  }, [])
  return hidden
}

/** A stream's latest records, live. Only what `rowOf` makes of one is kept, since a record may have megabytes. */
export function useTail<Row extends { offset: number }>(
  stream: string,
  filter: string,
  rowOf: (record: RecordWithMeta) => Row,
): Tail<Row> {
  const { api, snapshot } = useSystem()
  const [rows, setRows] = useState<Row[]>()
  const [error, setError] = useState<string>()
  const [paused, setPaused] = useState(false)
  const [skimming, setSkimming] = useState(false)
  const [older, setOlder] = useState<Tail<Row>['older']>('some')
  const held = useRef(false)
  const paging = useRef<AbortController | undefined>(undefined)
  // A browser opens few connections to one host, and hidden tabs would use them up.
  const hidden = useHidden()

  useLayoutEffect(() => {
    setRows(undefined)
    setPaused(false)
    return () => paging.current?.abort()
  }, [stream, filter])

  useLayoutEffect(() => {
    if (paused || hidden) return
    paging.current?.abort()
    setError(undefined)
    setOlder('some')
    const over = new AbortController()
    const arrivals: Arrivals = { records: [], count: 0, anew: false, skimmedAt: 0 }
    gather(api, stream, filter, arrivals, over.signal).catch((failure) => {
      if (!over.signal.aborted) setError((failure as Error).message)
    })
    const rendering = setInterval(() => {
      arrivals.count = 0
      if (held.current) return
      const { records, anew, skimmedAt } = arrivals
      Object.assign(arrivals, { records: [], anew: false })
      const fresh = records.slice(-LIVE_ROWS_MAX).reverse().map(rowOf)
      setSkimming(Date.now() - skimmedAt < 3 * SKIM_MS)
      if (anew || fresh.length > 0)
        setRows((shown = []) => (anew ? fresh : [...fresh, ...shown].slice(0, LIVE_ROWS_MAX)))
    }, RENDER_MS)
    return () => {
      over.abort()
      clearInterval(rendering)
    }
  }, [stream, filter, paused, hidden])

  const figures = snapshot.streams.find(({ name }) => name === stream)
  const floor = figures ? figures.written - figures.records : 0
  const before = rows?.at(-1)?.offset ?? floor

  async function loadOlder(): Promise<void> {
    if (older !== 'some') return
    paging.current = new AbortController()
    const { signal } = paging.current
    setPaused(true)
    setOlder('loading')
    setError(undefined)
    try {
      const found = await olderRecords(api, { stream, filter, before, floor, count: PAGE_ROWS, signal })
      setRows([...rows!, ...found.reverse().map(rowOf)].slice(-PAUSED_ROWS_MAX))
      setOlder(found.length < PAGE_ROWS ? 'none' : 'some')
    } catch (failure) {
      if (signal.aborted) return
      setError(messageOf(failure))
      setOlder('some')
    }
  }

  return {
    rows,
    error,
    paused,
    skimming: skimming && !paused,
    older: before <= floor || (!paused && rows!.length < PAGE_ROWS) ? 'none' : older,
    setPaused,
    loadOlder,
    hold(isHeld) {
      held.current = isHeld
    },
  }
}
