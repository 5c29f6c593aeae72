import type { ModuleDefinition } from '../define/module.js'
import { ValueError } from '../model/errors.js'
import type { Slot } from '../model/slots.js'
import type { Surroundings } from './calls/call.js'
import { Caller, RETAKE, type Retake } from './calls/caller.js'
import { Dispatcher } from './calls/dispatcher.js'
import { Inbox } from './input/inbox.js'
import { Tracker } from './input/tracker.js'
import type { HostLink } from './link.js'
import type { Outbox } from './output/outbox.js'
import type { Assignment } from './protocol.js'
import { openContextOf } from './setting.js'
import { StateTable } from './state/table.js'
import { StepBound } from './step-bound.js'

export async function runModule(
  definition: ModuleDefinition,
  assignment: Assignment,
  link: HostLink,
  outbox: Outbox,
): Promise<void> {
  const { spec, rank } = assignment
  const opened = openContextOf(spec, rank, link.signal)
  const table = new StateTable(assignment)
  table.broadcast.state ??= definition.broadcastState?.()
  const resources = await definition.open?.(opened)
  try {
    const surroundings = { opened, resources, idPrefix: `${spec.name}/${spec.generation}`, outbox, table }
    link.post({ type: 'ready' })
    await new Stepper(definition, assignment, link, surroundings).run()
  } finally {
    await definition.close?.({ resources })
  }
}

/** Takes a module's steps: read on, run its code, and hand over output, position and state together. */
class Stepper {
  private readonly tracker: Tracker
  private readonly inbox: Inbox
  private readonly bound: StepBound
  private readonly caller: Caller
  private readonly dispatcher: Dispatcher
  private readonly outbox: Outbox
  private readonly table: StateTable

  constructor(
    definition: ModuleDefinition,
    { spec, progress }: Assignment,
    private readonly link: HostLink,
    surroundings: Surroundings,
  ) {
    this.outbox = surroundings.outbox
    this.table = surroundings.table
    this.tracker = new Tracker(spec, progress)
    this.inbox = new Inbox(spec.inputs, definition.input, link, this.tracker)
    this.bound = new StepBound(() => this.outbox.full || this.inbox.spent || link.stopping)
    // With no state of its own, `onEnd` still needs to know which keys there were.
    const firstState = definition.state ?? (definition.onEnd && ((): object => ({})))
    this.caller = new Caller(surroundings, firstState, this.bound)
    this.dispatcher = new Dispatcher(definition, spec, this.caller, this.table, this.bound)
  }

  async run(): Promise<void> {
    const { link, tracker, inbox } = this
    while (!tracker.finished) {
      await link.until(() => link.stopping || link.terminated || !inbox.empty || tracker.dueEnd() !== undefined)
      if (link.stopping) return
      await this.step(undefined)
      await link.room()
    }
  }

  private async step(retake: Retake | undefined): Promise<void> {
    const { link, tracker, inbox, caller } = this
    this.bound.start()
    caller.startStep(retake)
    try {
      await (link.terminated ? this.finish() : this.work())
      const state = this.takeState(retake)
      const progress = tracker.take()
      const { terminates } = caller
      link.send({ progress, active: tracker.active, terminates, appends: this.outbox.take(), ...state }, inbox.take())
      link.terminated ||= terminates
    } catch (thrown) {
      if (thrown !== RETAKE) throw thrown
      for (const part of [tracker, inbox, this.table]) part.rewind()
      this.outbox.discard()
      await this.step(caller.nextRetake())
    }
  }

  /** State that cannot be stored is traced to its record by taking the step again with every call checked. */
  private takeState(retake: Retake | undefined): ReturnType<StateTable['take']> {
    try {
      return this.table.take()
    } catch (error) {
      if (!(error instanceof ValueError) || retake?.checked) throw error
      this.caller.nextRetake().checked = true
      throw RETAKE
    }
  }

  private async work(): Promise<void> {
    const { inbox, outbox, dispatcher, bound } = this
    await this.passEnds()
    while (!inbox.empty && !bound.reached) {
      const delivery = inbox.open()
      if (delivery) {
        const before = delivery.at
        outbox.enteredAt = Math.min(outbox.enteredAt, delivery.batch.stamp.enteredAt)
        await dispatcher.deliver(delivery)
        inbox.count(delivery.at - before)
      }
      inbox.settle()
      await this.passEnds()
      if (inbox.empty) this.link.collect()
      bound.check()
    }
    await dispatcher.drain()
  }

  private async passEnds(): Promise<void> {
    const { tracker, dispatcher, bound } = this
    for (let due = tracker.dueEnd(); due && !bound.reached; due = tracker.dueEnd()) {
      await dispatcher.drain()
      const passed: Slot[] = []
      for (const slot of due.group.slots) {
        await dispatcher.endSlot(slot, due.mark)
        passed.push(slot)
        if (bound.check()) break
      }
      tracker.passEnd(due.group, passed, due.mark)
      if (!tracker.active) await dispatcher.endInstance(due.mark)
    }
  }

  /** A terminated module ends as if its inputs had. */
  private async finish(): Promise<void> {
    const { tracker, dispatcher } = this
    const open = tracker.groups.filter((group) => !tracker.hasEnded(group))
    for (const slot of open.flatMap((group) => group.slots)) await dispatcher.endSlot(slot, 0)
    if (open.length > 0) await dispatcher.endInstance(0)
    tracker.finish()
  }
}
