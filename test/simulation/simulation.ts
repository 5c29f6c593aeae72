import { createHash } from 'node:crypto'
import { hasCaughtUp } from '../../dist/client/catch-up.js'
import type { Conditions } from '../../dist/testing/stage/conditions.js'
import type { LocalHost } from '../../dist/testing/stage/local-host.js'
import { Stage } from '../../dist/testing/stage/stage.js'
import { promisesSettled } from '../../dist/testing/stage/timeline.js'
import { differences, readStreams } from './compare.js'
import { definitionOf, giverOf, outsideStreamOf, type World } from './definitions.js'
import { FIRST_TIME, type Graph, type Node, randomGraph } from './graph.js'
import { Random } from './random.js'
import { LEASE_MS, STORE_FAULT, Weather } from './weather.js'

const STARTED_AT = FIRST_TIME + 86_400_000
const LOOK_MS = 400
const STORM_MS = 10_000
const DRAIN_MS_MAX = 60_000
const EVENTS_MAX = 300_000

/** Makes the engine faulty from outside, to show that the simulation would notice. */
export type Plant = (stage: () => Stage) => Pick<Conditions, 'wrapStore' | 'onMessage'>

export interface Verdict {
  graph: Graph
  /** None if the engine agreed with the model. */
  problems: string[]
  /** What was done to the system, and when. */
  history: { atMs: number; event: string }[]
  /** Of every stream's records, in order and with their times. */
  digest: string
}

export function simulate(seed: number, plant?: Plant): Promise<Verdict> {
  return new Simulation(seed, plant).run()
}

class Simulation {
  private readonly random: Random
  private readonly graph: Graph
  private readonly weather: Weather
  private readonly stage: Stage
  private readonly world: World
  private readonly history: Verdict['history'] = []
  private readonly problems: string[] = []
  /** Of the nodes that have been added. */
  private readonly versions = new Map<Node, number>()
  private readonly stalled = new Set<LocalHost>()
  private hosts: LocalHost[] = []
  private events = 0
  private mishapsLeft: number
  /** Mishaps are timed by steps that did work, so that they strike while something is at stake. */
  private stepsToMishap: number

  constructor(seed: number, plant: Plant | undefined) {
    const random = new Random(seed)
    const planted = plant?.(() => this.stage)
    this.random = random
    this.graph = randomGraph(random)
    this.mishapsLeft = random.between(2, 8)
    this.stepsToMishap = random.between(0, 8)
    this.weather = new Weather(random, (fault) => this.note(fault))
    this.stage = new Stage(STARTED_AT, {
      delayMs: () => this.weather.delayMs(),
      workedMs: () => this.weather.workedMs(),
      wrapStore: (store) => this.weather.wrapStore(planted?.wrapStore?.(store) ?? store),
      onMessage: (message, from) => {
        if (message.type === 'step' && message.recordsRead + message.step.appends.length > 0) this.stepsToMishap--
        planted?.onMessage?.(message, from)
      },
    })
    const sleep = (ms: number): Promise<void> => new Promise((resolve) => this.stage.timeline.after(ms, resolve))
    this.world = { idles: this.graph.idles, random, sleep, written: new Map() }
  }

  async run(): Promise<Verdict> {
    const { graph, stage, world, problems, history } = this
    let digest = ''
    try {
      const first = graph.nodes.filter((node) => !node.addedLater)
      await stage.add([...graph.givers.map((giver) => giverOf(giver, world)), ...first.map((node) => this.next(node))])
      this.startHost()
      for (const { atMs, act } of this.plan()) {
        await this.pass(STARTED_AT + atMs - stage.timeline.now)
        await act()
      }
      await this.drain()
      const names = (await stage.session.view()).heads.map(({ stream }) => stream)
      const streams = await readStreams(stage.client, names)
      problems.push(...differences(graph, streams, world))
      const stackless = JSON.stringify([...streams], (name, value) => (name === 'stack' ? undefined : value))
      digest = createHash('sha256').update(stackless).digest('hex')
    } catch (error) {
      problems.push(String((error as Error).stack))
    }
    for (const host of [...this.hosts, ...this.stalled]) host.kill()
    stage.close()
    return { graph, problems, history, digest }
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

  private async mishap(): Promise<void> {
    const { random } = this
    this.mishapsLeft--
    this.stepsToMishap = random.between(1, 8)
    await random.pick([
      () => this.crash(),
      () => this.crash(),
      () => this.stall(),
      () => this.restart(),
      () => this.rescale(),
      () => this.rescale(),
      () => this.add(random.pick([...this.versions.keys()]), 'upgrade'),
    ])()
    await promisesSettled()
  }

  private next(node: Node): ReturnType<typeof definitionOf> {
    this.versions.set(node, (this.versions.get(node) ?? 0) + 1)
    return definitionOf(node, this.versions.get(node)!, this.world)
  }

  private async add(node: Node, event: 'add' | 'upgrade'): Promise<void> {
    this.note(`${event} ${node.name}`)
    await this.stage.add([this.next(node)])
  }

  private async rescale(): Promise<void> {
    const { name, work } = this.random.pick([...this.versions.keys()])
    if (work.kind === 'sink') return
    const instances = this.random.between(1, 4)
    this.note(`rescale ${name} to ${instances}`)
    await this.stage.client.scale(name, instances)
  }

  /** The next host may be on another machine, and then has to wait for the lease. */
  private async crash(): Promise<void> {
    const nearby = this.random.chance(0.85)
    this.note(nearby ? 'crash' : 'crash on another machine')
    for (const host of this.hosts.splice(0)) host.kill()
    if (nearby) await this.stage.forgetHosts()
    this.startHost()
  }

  /** It wakes, with its steps and commits under way, about when its successor takes over. Later it stops. */
  private stall(): void {
    const old = this.hosts.pop()!
    const stallMs = LEASE_MS + this.random.between(-400, 700)
    this.note(`stall for ${stallMs} ms`)
    old.process.stall()
    this.stalled.add(old)
    this.stage.timeline.after(stallMs, () => {
      this.stalled.delete(old)
      this.hosts.unshift(old)
      old.process.wake()
      this.stage.timeline.after(this.random.between(0, LEASE_MS), () => old.process.dead || old.host?.stop())
    })
    this.startHost()
  }

  private restart(): void {
    this.note('restart')
    void this.hosts.at(-1)!.host?.stop()
    this.startHost()
  }

  private startHost(): void {
    const onFailure = (module: string, message: string): void => {
      if (!message.includes(STORE_FAULT)) this.problems.push(`Module ${module} failed. ${message}`)
    }
    this.hosts.push(this.stage.startHost(onFailure))
  }

  private async drain(): Promise<void> {
    const { stage, graph } = this
    const { store } = stage.session
    const outside = graph.givers.filter(({ kind }) => kind === 'outside').map(({ output }) => output)
    await this.pass(this.random.between(0, 300))
    for (const { stream, seq } of (await store.view()).heads) if (outside.includes(stream)) await store.end(stream, seq)
    const stormEndsAt = stage.timeline.now + STORM_MS
    for (;;) {
      await this.pass(LOOK_MS)
      const view = await store.view()
      const behind = view.catalog.modules.filter((spec) => !hasCaughtUp(view, spec, view)).map(({ name }) => name)
      const open = view.heads.filter((head) => !head.ended).map(({ stream }) => stream)
      if (behind.length + open.length + this.stalled.size === 0) {
        if (this.mishapsLeft === 0) return
        // What has ended must not end a second time.
        this.mishapsLeft = 1
        await this.mishap()
      }
      this.weather.calm = view.now > stormEndsAt
      if (view.now < stormEndsAt + DRAIN_MS_MAX) continue
      this.problems.push(`It never got done. Modules behind: [${behind}]. Streams with no end: [${open}].`)
      return
    }
  }

  private async pass(ms: number): Promise<void> {
    const { timeline } = this.stage
    const until = timeline.now + ms
    // A host whose first call to the store has failed does not start.
    if (this.hosts.at(-1)!.over) this.startHost()
    await promisesSettled()
    while (timeline.nextAt < until) {
      if (++this.events > EVENTS_MAX) throw new Error(`It was still busy after ${EVENTS_MAX} events.`)
      await timeline.step()
      if (this.mishapsLeft > 0 && this.stepsToMishap <= 0 && this.random.chance(0.3)) await this.mishap()
    }
    timeline.now = until
  }

  private note(event: string): void {
    this.history.push({ atMs: this.stage.timeline.now - STARTED_AT, event })
  }
}
