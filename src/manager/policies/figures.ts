/** Three significant digits, for reasons. */
export function figure(value: number): string {
  return String(value >= 100 ? Math.round(value) : Number(value.toPrecision(3)))
}

export function duration(ms: number): string {
  if (ms > 0 && ms < 1) return `${figure(ms * 1000)} µs`
  return ms < 1000 ? `${figure(ms)} ms` : `${figure(ms / 1000)} s`
}
