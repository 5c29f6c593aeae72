// The entry point of the store's thread. Only this file and what it imports load SQLite.
import { parentPort, workerData } from 'node:worker_threads'
import { discard } from '../../model/discard.js'
import { reportOf } from '../../model/errors.js'
import type { Commit } from '../backend.js'
import { ChangePoll } from './change-poll.js'
import { Connection } from './connection.js'
import { explain } from './failures.js'
import { prepareSchema } from './migrate.js'
import { perform } from './perform.js'
import { type Answer, CLOSED, EXITING, type Reply, type Request, type ThreadData } from './protocol.js'
import { largeBuffersIn } from './transfer.js'

const port = parentPort!
const { file, busyMsMax, flags } = workerData as ThreadData

let connection: Connection | undefined
let poll: ChangePoll | undefined

function isExiting(): boolean {
  return Atomics.load(flags, EXITING) === 1
}

function reply(message: Reply): void {
  port.postMessage(message, largeBuffersIn(message))
}

function answerOf(work: () => unknown): Answer {
  try {
    return { kind: 'result', value: work() }
  } catch (error) {
    return { kind: 'error', error: reportOf(explain(error, file)) }
  }
}

function open(): void {
  connection = new Connection(file, { busyMsMax, isExiting })
  prepareSchema(connection)
  poll = new ChangePoll(connection, (revision) => reply({ kind: 'changed', revision }))
}

function close(): void {
  if (Atomics.load(flags, CLOSED) === 1) return
  try {
    poll?.stop()
    connection?.close()
  } finally {
    port.close()
    Atomics.store(flags, CLOSED, 1)
    Atomics.notify(flags, CLOSED)
  }
}

function handle(request: Request): void {
  if (request.kind === 'close' || isExiting()) {
    close()
  } else if (request.kind === 'call') {
    const answer = answerOf(() => perform(connection!, request.operation, request.args))
    reply(answer)
    if (request.operation === 'commit' && answer.kind === 'result' && answer.value) {
      poll?.committed((request.args[0] as Commit).revision)
    }
    discard(largeBuffersIn(request.args))
    poll?.checkIfDue()
  } else if (request.watching) {
    poll?.start()
  } else {
    poll?.stop()
  }
}

reply(answerOf(open))
port.on('message', handle)
