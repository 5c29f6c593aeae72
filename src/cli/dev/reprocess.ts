import type { Watershed } from '../../client/api.js'
import { UsageError } from '../../model/errors.js'
import { say } from '../output.js'
import { quoted } from '../wording.js'

/** Makes these modules' results again, and all that follow from them. What sources wrote is the history, and stays. */
export async function reprocess(watershed: Watershed, names: string[]): Promise<void> {
  const meant = (await watershed.modules()).filter(({ name, kind }) => names.includes(name) && kind !== 'source')
  const done = { modules: new Set<string>(), streams: new Set<string>() }
  // They come in the order of the flow, so most are reached by an earlier one's reset.
  for (const { name } of meant) {
    if (done.modules.has(name)) continue
    const { modules, streams } = await resetWithOutputs(watershed, name)
    for (const module of modules) done.modules.add(module)
    for (const stream of streams) if (!/\.(?:dead|late|shed)$/.test(stream)) done.streams.add(stream)
  }
  const emptied = done.streams.size > 0 ? ` Emptied ${quoted([...done.streams])}.` : ''
  if (done.modules.size > 0) say(`Reprocessing history in ${quoted([...done.modules])}.${emptied}`)
  if (meant.length === 0)
    say('There is no module to reprocess. Sources are left alone: what they wrote is the history.')
}

/** Clears the way for code that cannot go on from these modules' state. */
export async function removeWithResults(watershed: Watershed, names: string[]): Promise<void> {
  for (const { name, kind } of await watershed.modules()) {
    if (!names.includes(name)) continue
    // Or the old code would fill its outputs again.
    await watershed.pause(name)
    if (kind !== 'source') await resetWithOutputs(watershed, name)
    await watershed.remove(name)
  }
}

async function resetWithOutputs(watershed: Watershed, name: string): ReturnType<Watershed['reset']> {
  try {
    await refuseToLoseWrites(watershed, name)
    return await watershed.reset(name, { outputs: 'reset' })
  } catch (error) {
    if (!(error instanceof UsageError)) throw error
    say(`warning: The old results of "${name}" stay. ${error.message}`)
    return { modules: [], streams: [] }
  }
}

/** Nothing could make a record from outside again, and a key press is too little to give it up with. */
async function refuseToLoseWrites(watershed: Watershed, name: string): Promise<void> {
  const streams = await watershed.streams({ byHost: true })
  const reached = new Set([name])
  for (const module of reached) {
    for (const { name: stream, producers, consumers, byHost } of streams) {
      if (!producers.includes(module)) continue
      for (const consumer of consumers) reached.add(consumer)
      if (!byHost!.some(({ host }) => host === null)) continue
      throw new UsageError(
        `The stream "${stream}" also holds records that were written from outside. To empty it all the same, use "watershed reset ${name} --outputs reset".`,
      )
    }
  }
}
