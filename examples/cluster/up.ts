// Brings up a database and three hosts, runs a job on them, and takes it all down at Ctrl-C.
import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { openWatershed, type Watershed } from 'watershed-streams'
import { startDatabase } from './database.js'

const COMMAND = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))
const HOSTS = ['north', 'east', 'south']

let stopping = false
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => (stopping = true))

function watershed(store: string, args: string[], machine?: string): ChildProcess {
  const env = { ...process.env, WATERSHED_STORE: store, WATERSHED_MACHINE: machine }
  return spawn(process.execPath, [COMMAND, ...args], { env, stdio: ['ignore', 'inherit', 'inherit'] })
}

/** Who is up and what runs where, once every host has written totals. Undefined while that is changing. */
async function layoutOf(client: Watershed): Promise<string | undefined> {
  const { hosts, modules } = await client.status()
  const totals = (await client.streams({ byHost: true })).find(({ name }) => name === 'totals')
  const settled =
    modules.every((module) => module.hosts.length === module.instances) &&
    hosts.every(({ name }) => totals?.byHost?.some(({ host }) => host === name))
  return settled ? JSON.stringify(modules.map((module) => module.hosts)) : undefined
}

async function showUntilStopped(client: Watershed, store: string): Promise<void> {
  for (let shown: string | undefined; !stopping; await sleep(1000)) {
    const layout = await layoutOf(client)
    if (layout === undefined || layout === shown || stopping) continue
    shown = layout
    for (const args of [['status'], ['streams', '--by-host']]) await once(watershed(store, args), 'exit')
    console.log(`Ctrl-C takes it all down. Until then, try this in another terminal:
  export WATERSHED_STORE='${store}'
  npx watershed read totals --last 5 --follow
  npx watershed stop --name east\n`)
  }
}

async function runCluster(store: string): Promise<void> {
  const client = await openWatershed({ store })
  // Each plays a machine of its own.
  const hosts = HOSTS.map((name) => watershed(store, ['start', '--name', name], name))
  const ended = Promise.all(hosts.map((host) => once(host, 'exit')))
  try {
    await client.add(new URL('orders.ts', import.meta.url))
    await showUntilStopped(client, store)
  } finally {
    for (const host of hosts) host.kill('SIGINT')
    await ended
    await client.close()
  }
}

try {
  console.log('Starting PostgreSQL.')
  const database = await startDatabase()
  await runCluster(database.url).finally(database.stop)
  console.log('The hosts and the database are gone.')
} catch (error) {
  // Ctrl-C also ends whichever program was just starting.
  if (!stopping) console.error((error as Error).message)
  process.exitCode = 1
}
