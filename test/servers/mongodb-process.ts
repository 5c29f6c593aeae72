import { spawn } from 'node:child_process'
import { mkdtempSync, readFileSync } from 'node:fs'
import type { Socket } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { freePort, programsOf } from './programs.js'

export interface MongoProcess {
  port: number
  alive(): boolean
  kill(): Promise<void>
}

// A line says that the server has ended. The pipe closes without one if this process has died.
const GUARD = 'read _ || { kill -9 "$0"; sleep 1; }; rm -rf "$1"'

/** Starts a server on loopback, which ends with this process however that ends. `argsFor` gets a scratch folder. */
export async function startProcess(
  program: 'mongod' | 'mongos',
  argsFor: (folder: string) => string[],
): Promise<MongoProcess> {
  const port = await freePort()
  const folder = mkdtempSync(join(tmpdir(), 'watershed-mongodb-'))
  const log = join(folder, 'log')
  const args = ['--bind_ip=127.0.0.1', `--port=${port}`, '--nounixsocket', `--logpath=${log}`]
  const server = spawn(
    join(programsOf('mongodb')!, program),
    [...args, '--setParameter=diagnosticDataCollectionEnabled=false', ...argsFor(folder)],
    { stdio: ['ignore', 'ignore', 'pipe'] },
  )
  const guard = spawn('sh', ['-c', GUARD, String(server.pid), folder], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  })
  guard.stdin.on('error', () => {})

  let [alive, said] = [true, '']
  const logged = (): string => readFileSync(log, { encoding: 'utf8', flag: 'a+' })
  server.stderr.on('data', (text) => (said += text))
  server.on('error', (error) => (said += error.message))
  server.once('close', () => {
    alive = false
    if (!server.killed) said += logged().slice(-2000)
    guard.stdin.end('\n')
  })
  const gone = new Promise((resolve) => guard.once('close', resolve))
  const handles = [server, guard, server.stderr as Socket, guard.stdin as Socket]
  for (const handle of handles) handle.unref()

  const kill = async (): Promise<void> => {
    for (const handle of handles) handle.ref()
    server.kill('SIGKILL')
    await gone
  }
  for (const deadline = Date.now() + 90_000; alive && Date.now() < deadline; await sleep(50)) {
    if (alive && logged().includes('Waiting for connections')) return { port, alive: () => alive, kill }
  }
  await kill()
  throw new Error(`${program} did not start. ${said}`)
}
