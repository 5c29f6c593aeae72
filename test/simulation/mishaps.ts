import type { FromInstance } from '../../dist/instance/protocol.js'
import type { Step } from '../../dist/model/step.js'
import type { Store } from '../../dist/store/store.js'
import { intercept } from '../../dist/testing/stage/intercept.js'
import type { LocalHost } from '../../dist/testing/stage/local-host.js'
import type { Stage } from '../../dist/testing/stage/stage.js'
import type { VirtualProcess } from '../../dist/testing/stage/virtual-process.js'
import type { Fleet } from './fleet.js'
import type { Node } from './graph.js'
import type { Random } from './random.js'

export interface Targets {
  stage: Stage
  fleet: Fleet
  /** The nodes that have been added. */
  nodes(): Node[]
  upgrade(node: Node): Promise<void>
  note(event: string): void
}

/** A point in a move of slots, and the host that has just reached it. */
interface Opening {
  moment: 'after a prepare' | 'after a hand-over' | 'during an adoption'
  module: string
  process: VirtualProcess
}

/** Decides what goes wrong and when. It is timed by steps, so that it strikes while something is at stake. */
export class Mishaps {
  left: number
  private aimedLeft: number
  private stepsToNext: number
  private opening: Opening | undefined
  /** The module that last read records. */
  private busy: string | undefined
  /** Modules whose next step with a move calls `terminate`. */
  private readonly doomed = new Set<string>()

  constructor(
    private readonly random: Random,
    private readonly targets: () => Targets,
  ) {
    this.left = random.between(2, 9)
    this.aimedLeft = random.between(0, 4)
    this.stepsToNext = random.between(0, 8)
  }

  get due(): boolean {
    return this.opening !== undefined || (this.left > 0 && this.stepsToNext <= 0 && this.random.chance(0.3))
  }

  saw(message: FromInstance, module: string, process: VirtualProcess): void {
    if (message.type !== 'step') return
    const { step, recordsRead } = message
    if (recordsRead + step.appends.length > 0) this.stepsToNext--
    if (recordsRead > 0) this.busy = module
    if (step.adopts?.length) this.consider({ moment: 'during an adoption', module, process })
    if (step.handovers === undefined || !this.doomed.has(module) || !this.random.chance(0.4)) return
    // To the store and to all other instances, this is as if one of the step's calls had asked for it.
    step.terminates = true
    this.doomed.delete(module)
    this.targets().note(`terminate during a move: ${module}`)
  }

  /** Notices moves as they are committed. */
  watch(store: Store, process: VirtualProcess): Store {
    const commit = async (steps: Step[]) => {
      const outcomes = await store.commit(steps)
      for (const [index, { fence, handovers, progress }] of steps.entries()) {
        if (outcomes[index]!.kind !== 'committed' || handovers === undefined) continue
        const { module } = fence
        if (handovers.length > 0) this.consider({ moment: 'after a hand-over', module, process })
        else if (progress.prepared) this.consider({ moment: 'after a prepare', module, process })
      }
      return outcomes
    }
    return intercept(store, { commit })
  }

  async strike(): Promise<void> {
    const { random, opening } = this
    const { fleet, nodes, note } = this.targets()
    this.opening = undefined
    if (opening) {
      this.aimedLeft--
      note(`${opening.moment}: ${opening.module}`)
    } else {
      this.left--
      this.stepsToNext = random.between(1, 8)
    }
    const aim = opening?.module ?? (random.chance(0.7) ? this.busy : undefined)
    const node = nodes().find(({ name }) => name === aim) ?? random.pick(nodes())
    const onHost = (act: (host: LocalHost) => unknown) => async () => {
      const victim = await this.victim(node, opening)
      if (victim) await act(victim)
    }
    const [crash, rescale] = [onHost((host) => fleet.crash(host)), () => this.rescale(node)]
    await random.pick([
      ...[crash, crash, crash],
      ...Array(opening ? 3 : 8).fill(rescale),
      onHost((host) => fleet.stall(host)),
      onHost((host) => fleet.stall(host)),
      onHost((host) => fleet.cutOff(host)),
      onHost((host) => fleet.stop(host)),
      () => fleet.outage(),
      () => fleet.join(),
      () => fleet.join(),
      // An upgrade would start a terminated module again, and its readers would see two ends.
      () => (mayTerminate(node) ? rescale() : this.targets().upgrade(node)),
    ])()
  }

  private consider(opening: Opening): void {
    if (this.aimedLeft > 0 && this.opening === undefined && this.random.chance(0.3)) this.opening = opening
  }

  private async victim({ name }: Node, opening: Opening | undefined): Promise<LocalHost | undefined> {
    const { stage, fleet, note } = this.targets()
    const view = await stage.session.view()
    const placed = view.modules.find((runtime) => runtime.name === name)!.placement?.hosts ?? []
    const { well } = fleet
    const manager = fleet.manager(view)
    const choices = [
      well.filter(({ process }) => process === opening?.process),
      well.filter(({ id, process }) => placed.includes(id) && process !== opening?.process),
      well.filter((host) => host === manager),
      opening ? [] : well,
    ].filter((hosts) => hosts.length > 0)
    if (choices.length === 0) return undefined
    const victim = this.random.pick(this.random.pick(choices))
    if (victim === manager) note(`the manager: ${victim.id}`)
    return victim
  }

  /** Often twice, with the second before the first has been carried out. */
  private async rescale(node: Node): Promise<void> {
    const { random } = this
    const { stage, note } = this.targets()
    if (node.work.kind === 'sink') return
    const instances = random.pick([1, 2, 3, 4, 5, 'per-host'])
    note(`rescale: ${node.name} to ${instances}`)
    if (mayTerminate(node)) this.doomed.add(node.name)
    await stage.client.scale(node.name, instances)
    if (!random.chance(0.3)) return
    stage.timeline.after(random.between(0, 30), () => stage.timeline.waitFor(this.rescale(node)))
  }
}

function mayTerminate({ work }: Node): boolean {
  return work.kind === 'tally' && work.terminatesAt !== undefined
}
