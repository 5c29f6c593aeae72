export { count, split } from '../wordcount.js'
