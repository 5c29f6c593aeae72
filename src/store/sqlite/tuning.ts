const KIB = 1024
const MIB = 1024 * KIB

/** The bounds and paces of the SQLite store. */
export const tuning = {
  /**
   * Fixed when a store is made. Against 4 KiB, a commit of 2 MiB is up to twice as fast, and one of a single record
   * 0.1 ms slower. 64 KiB gains little more, and costs the single record another 0.2 ms.
   */
  pageBytes: 32 * KIB,

  checkpointBytes: 16 * MIB,
  /** The write-ahead log is cut back to this when it starts over. */
  walKeptBytes: 32 * MIB,
  /** Each time the log grows by this much, its writer waits for readers so that it can start over. */
  walBytesMax: 64 * MIB,
  walWaitMsMax: 250,

  /** What one transaction of upkeep may delete or move, so that other writers wait only briefly. */
  upkeepRowsMax: 2000,
  upkeepBytesMax: 8 * MIB,
  /** Unused space is given back once it is this share of the database, within these bounds. Less is soon reused. */
  slackShare: 0.05,
  slackBytesMin: 256 * KIB,
  slackBytesMax: 32 * MIB,

  busyRetryMs: 1,
  busyMsMax: 30_000,
  /** SQLite's lock has no queue, so a writer that has held it for a turn leaves a gap for those who retry. */
  turnMs: 50,
  gapMs: 2,

  pollMsMin: 1,
  pollMsMax: 50,
  /** While the system would tell of a write. */
  alarmedPollMsMax: 1000,

  /** Smaller results are cheaper to copy between threads than to hand over. */
  transferBytesMin: 16 * KIB,
  exitMsMax: 10_000,
} as const
