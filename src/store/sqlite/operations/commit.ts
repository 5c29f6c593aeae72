import type { Step } from '../../../model/step.js'
import { combineInstances, type Standing } from '../../../model/watermark.js'
import type { Outcome } from '../../store.js'
import type { Connection } from '../connection.js'
import { saveLocal, saveProgress } from './instances.js'
import { appendEntry, type Envelope } from './logs.js'
import { endProducer, restampOutputs, setStatus, setWatermark } from './producers.js'
import { fullReach, wake, wakeReaders } from './readers.js'
import { bodyOf, dropChunksOf } from './staging.js'
import { saveDelta, saveSnapshots } from './state.js'

export function commit(db: Connection, steps: Step[]): Outcome[] {
  const outcomes = steps.map((step) => commitStep(db, step))
  // What is left was staged by a call that threw, or by a step that was taken again.
  for (const [index, { fence }] of steps.entries()) if (outcomes[index]!.kind === 'committed') dropChunksOf(db, fence)
  return outcomes
}

function commitStep(db: Connection, step: Step): Outcome {
  const { module, rank, epoch } = step.fence
  const last = db.get<{ step: number }>(
    'SELECT step FROM instances WHERE module = ? AND rank = ? AND epoch = ? AND epoch > 0',
    module,
    rank,
    epoch,
  )
  if (!last || step.number < 1 || step.number > last.step + 1) return { kind: 'refused' }
  if (step.number <= last.step) return { kind: 'repeated' }

  db.run('UPDATE instances SET step = ? WHERE module = ? AND rank = ?', step.number, module, rank)
  saveProgress(db, module, rank, step.progress)
  if (step.local) saveLocal(db, module, rank, step.local)
  saveSnapshots(db, module, step.snapshots)
  if (step.delta) saveDelta(db, module, step.delta)
  const appended = step.appends.map(({ stream, kind, count, batch }) =>
    appendEntry(db, stream, kind, count, bodyOf(db, step.fence, batch)),
  )
  if (step.terminates) db.run('UPDATE runtimes SET terminated = 1 WHERE module = ?', module)
  const woken = [...new Set(step.appends.map(({ stream }) => stream))].flatMap((stream) => wakeReaders(db, stream))
  return { kind: 'committed', entries: [...appended, ...woken, ...updateProducer(db, module)] }
}

/** Carries the standing of a module's instances over to the heads of its streams. Returns the entries that follow. */
function updateProducer(db: Connection, module: string): Envelope[] {
  const instances = db.all<Standing & { reach: number; endMark: number; finished: number }>(
    'SELECT end_mark AS endMark, watermark, status, reach, finished FROM instances WHERE module = ?',
    module,
  )
  const { status, watermark } = combineInstances(instances, fullReach(db, module))
  setWatermark(db, module, watermark)
  const endMark = Math.min(...instances.map((instance) => instance.endMark))
  const passed = db.run(
    'UPDATE runtimes SET passed_end_mark = ?2 WHERE module = ?1 AND passed_end_mark < ?2',
    module,
    endMark,
  )
  const ended = status === 'ended' || instances.every(({ finished }) => finished)
  const entries = ended || passed.changes > 0 ? endProducer(db, module) : []
  // That end lay in its history, and more has come since.
  if (!ended && passed.changes > 0) entries.push(...wake(db, module))
  if (!ended) setStatus(db, module, status)
  return [...entries, ...restampOutputs(db, module)]
}
