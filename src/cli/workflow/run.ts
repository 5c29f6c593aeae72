import type { Command } from 'commander'
import type { TaskStatus, WorkflowResult, WorkflowStatus } from '../../client/workflows/types.js'
import { FAILED } from '../exit.js'
import type { GlobalOptions } from '../options.js'
import { outputClosed, say } from '../output.js'
import { printJson, printRecords } from '../print-json.js'
import { barOf, type Spinner, startSpinner } from '../progress.js'
import { stopSignal } from '../signals.js'
import { storeLocation, withStore } from '../store.js'
import { counted, digits } from '../wording.js'
import { optionsOf, type WorkflowFlags } from './flags.js'

interface Flags extends WorkflowFlags {
  print?: string[]
  price?: number
  fresh?: boolean
  resource?: string[]
}

export async function run(file: string, flags: Flags, command: Command): Promise<void> {
  const stopped = stopSignal()
  const { print, price, fresh, resource: resources } = flags
  const progress = new Progress(await startSpinner())
  const result = await withStore({ store: storeLocation(command) }, (watershed) =>
    watershed.runWorkflow(file, {
      ...optionsOf(flags),
      fresh,
      resources,
      print: print && { collections: print, onRecords: printRecords },
      onProgress: (status) => progress.show(status),
      signal: AbortSignal.any([stopped, outputClosed]),
    }),
  )
    .catch((error) => {
      if (error !== stopped.reason) throw error
    })
    .finally(() => progress.stop())
  if (result?.state !== 'done') {
    say('Stopped before the end. Run it again to go on.')
    process.exitCode = FAILED
    return
  }
  const cost = price === undefined ? null : (result.nodeSeconds * price) / 3600
  say(summaryOf(result, cost, price))
  if (command.optsWithGlobals<GlobalOptions>().json) await printJson({ ...result, cost })
}

function summaryOf(
  { name, makespanSeconds, nodeSeconds, nodes, resumed }: WorkflowResult,
  cost: number | null,
  price?: number,
): string {
  const priced = cost === null ? '' : `, cost ${Number(cost.toPrecision(3))} at ${price} a node-hour`
  const time = `makespan ${makespanSeconds.toFixed(2)} s on ${counted(nodes, 'node')}, ${nodeSeconds.toFixed(2)} node-seconds`
  return `Workflow "${name}" is done${resumed ? ', after being resumed' : ''}: ${time}${priced}.`
}

/** A line for each task as it ends, and on a terminal a bar for each that is under way. */
class Progress {
  private readonly told = new Set<string>()

  constructor(private readonly spinner: Spinner | undefined) {}

  show({ tasks, state }: WorkflowStatus): void {
    for (const task of tasks) {
      if (task.state !== 'done' || this.told.has(task.name)) continue
      this.told.add(task.name)
      this.spinner?.clear()
      const emitted = task.emitted === null ? '' : ` in, ${digits(task.emitted)} out`
      const facts = [counted(task.objects!, 'object') + emitted, counted(task.replicas!, 'replica')]
      say(
        `[${this.told.size}/${tasks.length}] ${task.name}: ${facts.join(', ')}, ${task.nodeSeconds.toFixed(2)} node-seconds`,
      )
    }
    if (state !== 'running') this.stop()
    else this.spinner?.show(tasks.filter(isUnderWay).map(lineOf).join('\n  '))
  }

  stop(): void {
    this.spinner?.stop()
  }
}

function isUnderWay({ state }: TaskStatus): boolean {
  return state === 'running' || state === 'waiting'
}

function lineOf({ name, done, objects, working, replicas }: TaskStatus): string {
  const who = working > 0 ? `${working} of ${counted(replicas!, 'replica')} at work` : 'waiting for capacity'
  return `${barOf(objects ? done / objects : 0)} ${name}, ${who}`
}
