// The entry point of an instance's thread.
import { setImmediate } from 'node:timers/promises'
import { parentPort, receiveMessageOnPort } from 'node:worker_threads'
import { systemClock } from '../model/clock.js'
import type { Port } from './link.js'
import { loadDefinitions } from './load.js'
import { serve } from './serve.js'
import { mapStacks } from './stacks.js'

const port: Port = {
  post: (message, moved) => parentPort!.postMessage(message, moved),
  poll: () => receiveMessageOnPort(parentPort!)?.message,
  turn: () => setImmediate(),
  ownThread: true,
}

mapStacks()
parentPort!.on('message', serve({ port, clock: systemClock, load: loadDefinitions }))
