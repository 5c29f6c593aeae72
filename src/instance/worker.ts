// The entry point of an instance's thread.
import { parentPort } from 'node:worker_threads'
import type { Runnable } from '../define/registry.js'
import { reportOf } from '../model/errors.js'
import { HostLink } from './link.js'
import { loadDefinitions, loadSchema } from './load.js'
import { Outbox } from './output/outbox.js'
import type { Assignment, ToInstance } from './protocol.js'
import { runModule } from './run-module.js'
import { runSink } from './run-sink.js'
import { runSource } from './run-source.js'
import { flushOutput } from './setting.js'
import { mapStacks } from './stacks.js'

async function runInstance(assignment: Assignment, link: HostLink): Promise<void> {
  const { spec, rank, code, schemas } = assignment
  const definitions = await loadDefinitions(code[spec.code]!)
  const definition = definitions.find((each) => each.kind !== 'stream' && each.name === spec.name) as Runnable
  if (definition === undefined) throw new Error(`${spec.file} no longer exports "${spec.name}". Add the file again.`)
  const outputs = await Promise.all(
    spec.outputs.map(async (stream) => ({
      stream,
      schema: Object.hasOwn(schemas, stream) ? await loadSchema(code[schemas[stream]!]!, stream) : undefined,
    })),
  )
  const outbox = new Outbox(spec.name, rank, outputs, (bytes) => link.stage(bytes))
  if (definition.kind === 'source') await runSource(definition, assignment, link, outbox)
  else if (definition.kind === 'sink') await runSink(definition, assignment, link, outbox)
  else await runModule(definition, assignment, link, outbox)
}

mapStacks()
const port = parentPort!
let link: HostLink | undefined
port.on('message', async (message: ToInstance) => {
  if (message.type !== 'assign') return link?.receive(message)
  link = new HostLink(port, message.shared, message.assignment.terminated)
  const error = await runInstance(message.assignment, link).then(() => undefined, reportOf)
  await flushOutput()
  link.post({ type: 'done', error })
})
