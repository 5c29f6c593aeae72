import { MessageChannel } from 'node:worker_threads'

const { port1: closedPort } = new MessageChannel()
closedPort.close()

/**
 * Frees buffers now, by handing them to a port that is closed. A thread that makes little garbage of its own
 * would otherwise let tens of megabytes of them wait for a collection.
 */
export function discard(buffers: ArrayBuffer[]): void {
  if (buffers.length > 0) closedPort.postMessage(null, buffers)
}
