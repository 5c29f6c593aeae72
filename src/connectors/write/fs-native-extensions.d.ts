declare module 'fs-native-extensions' {
  /** Takes an exclusive lock that lasts until the descriptor is closed. A length of 0 means the whole file. */
  export function tryLock(descriptor: number, offset?: number, length?: number): boolean
}
