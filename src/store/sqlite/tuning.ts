const KIB = 1024
const MIB = 1024 * KIB

/** The bounds and paces of the SQLite store. `docs/store.md` has the measurements behind them. */
export const tuning = {
  /** Larger pages write large batches faster and single records slower. Fixed when a store is made. */
  pageBytes: 32 * KIB,

  checkpointBytes: 16 * MIB,
  /** The write-ahead log is cut back to this when it starts over. */
  walKeptBytes: 32 * MIB,
  /** Each time the log grows by this much, its writer waits for readers so that it can start over. */
  walBytesMax: 64 * MIB,
  walWaitMsMax: 250,

  busyRetryMs: 1,
  busyMsMax: 30_000,
  /** SQLite's lock has no queue, so a writer that has held it for a turn leaves a gap for those who retry. */
  turnMs: 50,
  gapMs: 2,

  pollMsMin: 1,
  pollMsMax: 50,

  /** Smaller results are cheaper to copy between threads than to hand over. */
  transferBytesMin: 16 * KIB,
  exitMsMax: 10_000,
  /** How long the chunks of a silent writer, and the row of a silent host, are kept. */
  abandonedMs: 24 * 60 * 60 * 1000,
} as const
