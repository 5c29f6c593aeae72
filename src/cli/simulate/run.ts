import { existsSync, writeFileSync } from 'node:fs'
import { dirname, extname } from 'node:path'
import type { Command } from 'commander'
import { figure } from '../../manager/policies/figures.js'
import type { Load } from '../../manager/simulator/load.js'
import type { Setting } from '../../manager/simulator/setting.js'
import { simulate } from '../../manager/simulator/simulate.js'
import { cheapest, sweep } from '../../manager/simulator/sweep.js'
import { reportOf, UsageError, WatershedError } from '../../model/errors.js'
import type { GlobalOptions } from '../options.js'
import { print, say } from '../output.js'
import { printJson } from '../print-json.js'
import { storeLocation } from '../store.js'
import { printable } from '../wording.js'
import { type Flags, refuseMisfits, sweeps } from './flags.js'
import { loadOf } from './load.js'
import { plotRun, plotSweep } from './plots.js'
import { figuresOf, headingOf, printDecisions, printOutcome, printTrials, recommendation } from './report.js'
import { settingOf } from './setting.js'

const SIZES = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 15, 20, 30, 50, 100]

export async function runSimulation(flags: Flags, command: Command): Promise<void> {
  refuseMisfits(flags)
  if (flags.svg !== undefined) refuseBadPicturePath(flags.svg)
  const setting = await settingOf(flags)
  const load = await loadOf(flags, setting, storeLocation(command))
  const needed = ((flags.rate ?? 0) * setting.serviceMs) / 1000
  if (needed >= setting.max) {
    say(`warning: This load keeps ${figure(needed)} instances busy, so with ${setting.max} the wait grows without end.`)
  }
  const json = command.optsWithGlobals<GlobalOptions>().json === true
  await (sweeps(flags) ? runSweep : runOnce)(load, setting, flags, json)
}

async function runOnce(load: Load, setting: Setting, flags: Flags, json: boolean): Promise<void> {
  const outcome = simulate(load, setting)
  const heading = headingOf(flags, setting)
  if (json) await printJson({ ...figuresOf(outcome), ...(flags.decisions && { decisions: outcome.decisions }) })
  else {
    await printHeading(heading)
    await printOutcome(outcome, setting)
    if (flags.decisions) await printDecisions(outcome)
  }
  if (flags.svg !== undefined) savePicture(flags.svg, plotRun(heading, outcome))
}

async function runSweep(load: Load, setting: Setting, flags: Flags, json: boolean): Promise<void> {
  const trials = sweep(load, setting, Array.isArray(flags.sweep) ? flags.sweep : SIZES)
  const goal = flags.wait === undefined ? undefined : { waitMs: flags.wait, best: cheapest(trials, flags.wait) }
  const heading = headingOf(flags, setting)
  if (json) {
    const rows = trials.map(({ buffer, outcome }) => ({ buffer, ...figuresOf(outcome) }))
    const recommended = rows.find(({ buffer }) => buffer === goal?.best?.buffer) ?? null
    await printJson({ sweep: rows, ...(goal && { recommended }) })
  } else {
    await printHeading(heading)
    await printTrials(trials)
    if (goal) await print(`${recommendation(trials, goal.best, goal.waitMs)}\n`)
  }
  if (flags.svg !== undefined) savePicture(flags.svg, plotSweep(heading, trials, goal))
}

function printHeading(heading: string[]): Promise<void> {
  return print(`${heading.map(printable).join('\n')}\n\n`)
}

/** Before the run, which may be long. The extension keeps a slip from overwriting the trace. */
function refuseBadPicturePath(path: string): void {
  if (extname(path).toLowerCase() !== '.svg') throw new UsageError(`--svg must name a .svg file, not "${path}".`)
  if (!existsSync(dirname(path)))
    throw new UsageError(`There is no folder "${dirname(path)}" for --svg. Make it first.`)
}

function savePicture(path: string, svg: string): void {
  try {
    writeFileSync(path, svg)
  } catch (error) {
    throw new WatershedError(`${path} could not be written: ${reportOf(error).message}`)
  }
}
