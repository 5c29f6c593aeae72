// The entry point of the thread in which module files are inspected.
import { parentPort } from 'node:worker_threads'
import { flushOutput } from '../../instance/setting.js'
import { mapStacks } from '../../instance/stacks.js'
import { reportOf } from '../../model/errors.js'
import { Inspection, type InspectRequest, type Trial } from './inspection.js'

mapStacks()
const inspection = new Inspection()
parentPort!.on('message', async (request: InspectRequest | Trial[]) => {
  const answer = await (Array.isArray(request) ? inspection.attempt(request) : inspection.inspect(request)).then(
    (result) => ({ result }),
    (error) => ({ error: reportOf(error) }),
  )
  await flushOutput()
  parentPort!.postMessage(answer)
})
