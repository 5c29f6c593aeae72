import { fileSource } from 'watershed-streams'

export const read = fileSource({ name: 'read', args: { input: '' }, path: ({ input }) => input, output: 'tweets' })
