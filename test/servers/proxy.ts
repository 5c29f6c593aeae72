import { once } from 'node:events'
import { type AddressInfo, connect, createServer, type Socket } from 'node:net'

export interface TcpProxy {
  port: number
  /** A black hole: from now on bytes vanish both ways, on new connections too, and nothing is closed. */
  cut(): void
  /** Breaks every connection, as a restarted router would. A cut stays in force. */
  reset(): void
  /** New connections work again, and so do old ones that lost nothing. The others stay silent for good. */
  mend(): void
  close(): Promise<void>
}

/** Stands between a client and a port of the loopback address, to play a bad network. */
export async function startProxy(targetPort: number): Promise<TcpProxy> {
  const sockets = new Set<Socket>()
  let isCut = false

  const server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    const target = connect({ host: '127.0.0.1', port: targetPort, allowHalfOpen: true, noDelay: true })
    // TCP never delivers what follows a gap.
    let hasGap = false
    const passes = () => {
      hasGap ||= isCut
      return !hasGap
    }
    const forward = (from: Socket, to: Socket) => {
      sockets.add(from)
      from.on('data', (bytes) => passes() && !to.write(bytes) && from.pause())
      to.on('drain', () => from.resume())
      from.on('end', () => passes() && to.end())
      from.on('error', () => passes() && to.destroy())
      from.on('close', () => sockets.delete(from))
    }
    forward(client, target)
    forward(target, client)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')

  return {
    port: (server.address() as AddressInfo).port,
    cut() {
      isCut = true
    },
    reset() {
      for (const socket of sockets) {
        if (socket.connecting || socket.writableEnded) socket.destroy()
        else socket.resetAndDestroy()
      }
    },
    mend() {
      isCut = false
    },
    async close() {
      for (const socket of sockets) socket.destroy()
      await new Promise((closed) => server.close(closed))
    },
  }
}
