import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // Tests run the build as Node.js loads it, because worker threads cannot see the runner's transforms.
    server: { deps: { external: [/\/dist\//] } },
  },
})
