/** Uniform in (0, 1). */
export type Random = () => number

/** A counter, scrambled by the finaliser of MurmurHash3. Each `purpose` of a seed has draws of its own. */
export function seeded(seed: number, purpose: number): Random {
  let counter = scramble(scramble(seed) + purpose)
  const key = scramble(counter + 1)
  return () => {
    counter = (counter + 0x9e3779b9) | 0
    return (scramble(scramble(counter) ^ key) + 0.5) / 2 ** 32
  }
}

function scramble(value: number): number {
  const once = Math.imul(value ^ (value >>> 16), 0x85ebca6b)
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35)
  return (twice ^ (twice >>> 16)) >>> 0
}

export function exponential(random: Random, mean: number): number {
  return -mean * Math.log(random())
}
