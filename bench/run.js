// The benchmark. The arguments select some of its parts.
import { measureAdapters, measureUploads } from './adapters.js'
import { measureLink } from './link.js'
import { measureBoot, measureCalls, measureClassify, measureCommands } from './overhead.js'
import { measureRouter } from './router.js'

const PARTS = {
  link: measureLink,
  adapters: measureAdapters,
  uploads: measureUploads,
  calls: measureCalls,
  classify: measureClassify,
  commands: measureCommands,
  boot: measureBoot,
  // It changes the testbed's routes permanently, so it is last.
  router: measureRouter,
}
const selected = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)
const unknown = selected.find(name => !(name in PARTS))
if (unknown) throw new Error(`${unknown} is not one of ${Object.keys(PARTS).join(', ')}`)
for (const name of selected) await PARTS[name]()
