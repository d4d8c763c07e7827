import { testbed, printTable } from './measure.js'
import { runLoad } from '../test/testbed/load.js'

for (const [title, options] of Object.entries({
  '100,000 decisions over 20,000 names, 500 at once': {
    kind: 'decision',
    count: 100_000,
    names: 20_000,
    concurrency: 500,
  },
  '5,000 whole fetches over 1,000 names, 50 at once': { kind: 'fetch', count: 5000, names: 1000, concurrency: 50 },
})) {
  const samples = await runLoad(testbed, { ...options, withBaseline: true })
  const getTotal = (key, tenths) => samples.slice(0, tenths).reduce((sum, sample) => sum + sample[key], 0)
  printTable(
    title,
    [1, 3, 5, 8, 10].map(tenths => {
      const { done, rssMiB, heapMiB, descriptors, guardThreads } = samples[tenths - 1]
      return {
        Done: done.toLocaleString('en'),
        Seconds: getTotal('seconds', tenths),
        'RSS, MiB': rssMiB,
        'JS heap, MiB': heapMiB,
        'Open files': descriptors,
        'Our threads': guardThreads,
      }
    }),
  )
  const ratio = getTotal('seconds', 10) / (getTotal('freshSeconds', 10) / 10)
  console.log(`\nThe whole took ${ratio.toFixed(1)} times as long as a tenth of it in a fresh DSH.`)
  // A constant cost for each call gives exactly 10, and runs differ by about 3%.
  if (ratio > 10.5) process.exitCode = 1
}
