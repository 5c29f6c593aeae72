import { Matrix, SingularValueDecomposition } from 'ml-matrix'

export interface SstOptions {
  /** The length of a window. */
  w: number
  /** How many windows make a matrix. */
  n: number
  /** How far the past lies behind the present. */
  g: number
  /** How many patterns of the past are kept. */
  r: number
}

export function samplesNeeded({ w, n, g }: SstOptions): number {
  return w + n + g - 1
}

/** The left singular vectors, strongest first, of the matrix whose columns are the `n` windows from `first` on. */
function patternsOf(samples: readonly number[], first: number, { w, n }: SstOptions): Matrix[] {
  const rows = Array.from({ length: w }, (_, row) => samples.slice(first + row, first + row + n))
  const svd = new SingularValueDecomposition(new Matrix(rows), { autoTranspose: true })
  // Vectors past the rank are arbitrary.
  return Array.from({ length: svd.rank }, (_, index) => svd.leftSingularVectors.getColumnVector(index))
}

/** From 0 to 1: how much of the present's main pattern the past's cannot explain. Takes `samplesNeeded`, oldest first. */
export function sstScore(samples: readonly number[], options: SstOptions): number {
  const past = patternsOf(samples, 0, options).slice(0, options.r)
  const [present] = patternsOf(samples, options.g, options)
  // All zeros have no pattern, and are a change only from something else.
  if (present === undefined) return Math.min(past.length, 1)
  return Math.max(0, 1 - past.reduce((sum, pattern) => sum + pattern.dot(present) ** 2, 0))
}
