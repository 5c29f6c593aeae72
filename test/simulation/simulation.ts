import { createHash } from 'node:crypto'
import type { Conditions } from '../../dist/testing/stage/conditions.js'
import { Stage } from '../../dist/testing/stage/stage.js'
import { differences, readStreams } from './compare.js'
import { definitionOf, giverOf, outsideStreamOf, type World } from './definitions.js'
import { Fleet } from './fleet.js'
import { FIRST_TIME, type Graph, type Node, randomGraph } from './graph.js'
import { Mishaps } from './mishaps.js'
import { NETWORK_FAULT, Network } from './network.js'
import { Random } from './random.js'
import { wrongSightings } from './sightings.js'
import { refuseLostSlots, undoneIn } from './standing.js'
import { STORE_FAULT, Weather } from './weather.js'

const STARTED_AT = FIRST_TIME + 86_400_000
const LOOK_MS = 400
const STORM_MS = 10_000
const DRAIN_MS_MAX = 60_000
const EVENTS_MAX = 500_000
/** A host goes on after any error, so one that the simulation did not cause shows only in its log. */
const EXPECTED_LOGS = [STORE_FAULT, NETWORK_FAULT, 'renewed its lease again', 'taking writes again']

/** Makes the engine faulty from outside, to show that the simulation would notice. */
export type Plant = Pick<Conditions, 'wrapStore' | 'onMessage'>

export interface Setting {
  plant?: Plant
  /** SQLite in memory by default. */
  storeOn?: ConstructorParameters<typeof Stage>[2]
}

export interface Verdict {
  graph: Graph
  /** None if the engine agreed with the model. */
  problems: string[]
  /** What was done to the system, and when. */
  history: { atMs: number; event: string }[]
  /** Of every stream's records, in order and with their times. */
  digest: string
}

export function simulate(seed: number, setting: Setting = {}): Promise<Verdict> {
  return new Simulation(seed, setting).run()
}

class Simulation {
  private readonly random: Random
  private readonly graph: Graph
  private readonly weather: Weather
  private readonly network: Network
  private readonly mishaps: Mishaps
  private readonly stage: Stage
  private readonly fleet: Fleet
  private readonly world: World
  private readonly history: Verdict['history'] = []
  private readonly problems = new Set<string>()
  /** Of the nodes that have been added. */
  private readonly versions = new Map<Node, number>()
  private events = 0

  constructor(seed: number, { plant, storeOn }: Setting) {
    const random = new Random(seed)
    const note = (event: string): void => this.note(event)
    this.random = random
    this.graph = randomGraph(random)
    this.weather = new Weather(random, note)
    this.network = new Network(random, () => this.stage, note)
    this.mishaps = new Mishaps(random, () => ({
      stage: this.stage,
      fleet: this.fleet,
      nodes: () => [...this.versions.keys()],
      upgrade: (node) => this.add(node, 'upgrade'),
      note,
    }))
    this.stage = new Stage(STARTED_AT, this.conditions(plant), storeOn)
    this.fleet = new Fleet(random, this.stage, this.network, note, (module, message) => {
      if (!message.includes(STORE_FAULT)) this.problems.add(`Module ${module} failed. ${message}`)
    })
    const sleep = (ms: number): Promise<void> => new Promise((resolve) => this.stage.timeline.after(ms, resolve))
    this.world = { idles: this.graph.idles, random, sleep, written: new Map(), sightings: [] }
  }

  async run(): Promise<Verdict> {
    const { graph, stage, fleet, world, problems, history } = this
    let digest = ''
    try {
      const first = graph.nodes.filter((node) => !node.addedLater)
      await stage.add([...graph.givers.map((giver) => giverOf(giver, world)), ...first.map((node) => this.next(node))])
      for (let hosts = this.random.between(1, 4); hosts > 0; hosts--) fleet.join()
      for (const { atMs, act } of this.plan()) {
        await this.pass(STARTED_AT + atMs - stage.timeline.now)
        await act()
      }
      await this.drain()
      digest = await this.judge()
    } catch (error) {
      problems.add(String((error as Error).stack))
    }
    fleet.close()
    stage.close()
    return { graph, problems: [...problems], history, digest }
  }

  private conditions(plant: Plant | undefined): Conditions {
    const { weather, network, mishaps } = this
    return {
      delayMs: () => weather.delayMs(),
      workedMs: () => weather.workedMs(),
      wrapBackend: (backend, process) => network.wrap(backend, process),
      wrapStore: (store, process) =>
        weather.wrapStore(mishaps.watch(plant?.wrapStore?.(store, process) ?? store, process)),
      onMessage(message, from, process) {
        mishaps.saw(message, from.spec.name, process)
        plant?.onMessage?.(message, from, process)
      },
      onLog: (message) => {
        if (!EXPECTED_LOGS.some((text) => message.includes(text))) this.problems.add(`A host logged: ${message}`)
      },
    }
  }

  /** Gives the digest. */
  private async judge(): Promise<string> {
    const { graph, stage, world } = this
    const { heads, modules } = await stage.session.view()
    const streams = await readStreams(
      stage.client,
      heads.map(({ stream }) => stream),
    )
    const terminated = modules.filter((runtime) => runtime.terminated).map(({ name }) => name)
    const sighted = await wrongSightings(graph, world.sightings, streams, stage.session.store)
    for (const problem of [...differences(graph, streams, world, terminated), ...sighted]) this.problems.add(problem)
    const stackless = JSON.stringify([...streams], (name, value) => (name === 'stack' ? undefined : value))
    return createHash('sha256').update(stackless).digest('hex')
  }

  /** Writes from outside and additions, in the order of their times. */
  private plan(): { atMs: number; act(): unknown }[] {
    const { random, graph, stage, world } = this
    const spanMs = graph.idles ? 3000 : random.pick([60, 300, 800])
    const writes = graph.givers.flatMap((giver) => {
      let atMs = 0
      return (giver.kind === 'outside' ? giver.scripts[0]! : []).map(({ waitMs, items }) => {
        atMs += waitMs
        return { atMs, act: () => stage.client.write(outsideStreamOf(giver, world), items) }
      })
    })
    let addedAtMs = 0
    const additions = graph.nodes
      .filter((node) => node.addedLater)
      .map((node) => {
        addedAtMs += random.between(0, spanMs / 2)
        return { atMs: addedAtMs, act: () => this.add(node, 'add') }
      })
    return [...writes, ...additions].sort((a, b) => a.atMs - b.atMs)
  }

  private next(node: Node): ReturnType<typeof definitionOf> {
    this.versions.set(node, (this.versions.get(node) ?? 0) + 1)
    return definitionOf(node, this.versions.get(node)!, this.world)
  }

  private async add(node: Node, event: 'add' | 'upgrade'): Promise<void> {
    this.note(`${event}: ${node.name}`)
    await this.stage.add([this.next(node)])
  }

  private async drain(): Promise<void> {
    const { stage, graph, mishaps } = this
    const { store } = stage.session
    const outside = graph.givers.filter(({ kind }) => kind === 'outside').map(({ output }) => output)
    await this.pass(this.random.between(0, 300))
    for (const { stream, seq } of (await store.view()).heads) if (outside.includes(stream)) await store.end(stream, seq)
    const stormEndsAt = stage.timeline.now + STORM_MS
    for (;;) {
      await this.pass(LOOK_MS)
      const view = await store.view()
      refuseLostSlots(view)
      const undone = [...undoneIn(view), ...(this.fleet.isSteady(view) ? [] : ['hosts still come and go'])]
      if (undone.length === 0) {
        if (mishaps.left === 0) return
        // What has ended must not end a second time.
        mishaps.left = 1
        await mishaps.strike()
      }
      this.weather.calm = this.network.calm = view.now > stormEndsAt
      if (view.now < stormEndsAt + DRAIN_MS_MAX) continue
      this.problems.add(`It never got done: ${undone.join(', ')}.`)
      return
    }
  }

  private async pass(ms: number): Promise<void> {
    const { timeline } = this.stage
    const until = timeline.now + ms
    this.fleet.keepOne()
    await timeline.settled()
    while (timeline.nextAt < until) {
      if (++this.events > EVENTS_MAX) throw new Error(`It was still busy after ${EVENTS_MAX} events.`)
      await timeline.step()
      if (!this.mishaps.due) continue
      await this.mishaps.strike()
      await timeline.settled()
    }
    timeline.now = Math.max(timeline.now, until)
  }

  private note(event: string): void {
    this.history.push({ atMs: this.stage.timeline.now - STARTED_AT, event })
  }
}
