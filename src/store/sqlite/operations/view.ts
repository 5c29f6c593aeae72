import type { HostReport } from '../../../model/host.js'
import type { Head, Outside, Producer } from '../../../model/log.js'
import type { ModuleRuntime, View } from '../../store.js'
import type { Connection } from '../connection.js'
import { OUTSIDE } from './producers.js'

export function view(db: Connection): View {
  const now = db.now()
  const catalog: View['catalog'] = {
    version: catalogVersionOf(db),
    modules: specsOf(db, 'modules'),
    streams: specsOf(db, 'streams'),
  }
  const hosts = liveHosts(db, now)
  return { now, catalog, heads: heads(db), modules: runtimes(db, new Set(hosts.map(({ id }) => id))), hosts }
}

export function catalogVersionOf(db: Connection): number {
  return db.get<{ version: number }>('SELECT catalog_version AS version FROM counters')!.version
}

function specsOf<Spec>(db: Connection, table: 'modules' | 'streams'): Spec[] {
  return db.all<{ spec: string }>(`SELECT spec FROM ${table} ORDER BY name`).map(({ spec }) => JSON.parse(spec))
}

function liveHosts(db: Connection, now: number): View['hosts'] {
  const rows = db.all<{ report: string; stop: number }>(
    'SELECT report, stop_requested AS stop FROM hosts WHERE expires_at > ? ORDER BY id',
    now,
  )
  return rows.map(({ report, stop }) => ({ ...(JSON.parse(report) as HostReport), stopRequested: stop === 1 }))
}

function heads(db: Connection): Head[] {
  const logs = db.all<Omit<Head, 'ended' | 'producers' | 'outside'> & { ended: number }>(
    `SELECT stream, next_seq AS seq, next_offset AS offset, first_seq AS firstSeq, first_offset AS firstOffset,
       bytes, ended, clears, stored_at AS storedAt, watermark
     FROM logs WHERE part = 0 ORDER BY stream`,
  )
  const byStream = new Map<string, Head>(
    logs.map(({ clears, ...log }) => [
      log.stream,
      { ...log, ...(clears ? { clears } : {}), ended: log.ended === 1, producers: [], outside: null },
    ]),
  )
  const producers = db.all<Producer & Outside & { stream: string }>(
    'SELECT stream, module, status, watermark, wrote_at AS wroteAt, set_at AS setAt FROM producers ORDER BY stream, module',
  )
  for (const { stream, module, wroteAt, setAt, ...standing } of producers) {
    const head = byStream.get(stream)!
    if (module === OUTSIDE) head.outside = { ...standing, wroteAt, setAt }
    else head.producers.push({ module, ...standing })
  }
  return [...byStream.values()]
}

function runtimes(db: Connection, live: ReadonlySet<string>): ModuleRuntime[] {
  const rows = db.all<{ name: string; host: string | null; epoch: number; terminated: number }>(
    'SELECT module AS name, host, epoch, terminated FROM runtimes ORDER BY module',
  )
  const byName = new Map<string, ModuleRuntime>()
  for (const { name, host, epoch, terminated } of rows) {
    const liveHost = host !== null && live.has(host) ? host : null
    byName.set(name, { name, host: liveHost, epoch, terminated: terminated === 1, instances: [] })
  }
  const instances = db.all<{ module: string; progress: string }>(
    'SELECT module, progress FROM instances ORDER BY module, rank',
  )
  for (const { module, progress } of instances) byName.get(module)!.instances.push(JSON.parse(progress))
  return [...byName.values()]
}
