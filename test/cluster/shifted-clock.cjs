// Preloaded in every thread of a process, this sets its clock wrong by CLOCK_SHIFT_MS.
const TrueDate = Date
const trueNow = Date.now
const now = () => trueNow() + Number(process.env.CLOCK_SHIFT_MS)

TrueDate.now = now
globalThis.Date = new Proxy(TrueDate, {
  construct: (target, args, made) => Reflect.construct(target, args.length > 0 ? args : [now()], made),
})
// So that a module can show that its own thread was shifted.
globalThis.shiftedNow = now
