import { availableParallelism } from 'node:os'
import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/servers/global-setup.ts',
    // Much of a test's time is spent waiting for hosts, so even two cores can run several.
    maxWorkers: Math.max(3, availableParallelism() - 1),
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // Tests run the build as Node.js loads it, because worker threads cannot see the runner's transforms.
    server: { deps: { external: [/\/dist\//] } },
  },
})
