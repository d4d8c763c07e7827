import { cpus } from 'node:os'
import { unavailable } from '../test/testbed/enter.js'
import { Testbed } from '../test/testbed/testbed.js'
import { NO_GUARD } from './contenders.js'

if (unavailable) {
  console.error(`This can't run here: ${unavailable}.`)
  process.exit(1)
}

export const testbed = await Testbed.start()
console.log(`${cpus().length} cores of ${cpus()[0].model}, Node ${process.versions.node}`)

export const getMedian = values => values.toSorted((a, b) => a - b)[values.length >> 1]
const roundFigure = value => Number(value.toPrecision(3))

export function printTable(title, rows) {
  const columns = [...new Set(rows.flatMap(Object.keys))]
  const formatLine = cells => `| ${cells.join(' | ')} |`
  const formatCell = value => (typeof value === 'number' ? roundFigure(value) : (value ?? ''))
  const lines = rows.map(row => formatLine(columns.map(column => formatCell(row[column]))))
  console.log([`\n${title}\n`, formatLine(columns), `|${'---|'.repeat(columns.length)}`, ...lines].join('\n'))
}

/** `results` maps each workload to each contender's median. */
export function printComparison(title, results) {
  const rows = Object.entries(results).map(([workload, medians]) => {
    const formatCell = ms => `${Math.round(ms)} (${(ms / medians[NO_GUARD]).toFixed(2)})`
    const cells = Object.entries(medians).map(([name, ms]) => [name, formatCell(ms)])
    return { Workload: workload, ...Object.fromEntries(cells) }
  })
  printTable(`${title}: median ms (ratio to no guard)`, rows)
}

/** Sets the round-trip times to sites and to the primary resolvers, in ms. */
export function setDelays({ site = 100, resolver = 100 } = {}) {
  testbed.rtt = site
  for (const upstream of testbed.allResolvers) {
    const rtt = testbed.primaries.includes(upstream) ? resolver : 20
    // An open connection would keep its delay.
    if (upstream.rtt !== rtt) upstream.disconnect()
    upstream.rtt = rtt
  }
}

let siteCount = 0

/** Each site has an address of its own, so that no result for one address serves the next site. */
export function createSiteUrl(scheme = 'https') {
  const name = `site-${++siteCount}.pages.com`
  testbed.publicZone.set(name, [`93.185.${siteCount >> 8}.${siteCount & 255}`])
  return `${scheme}://${name}/`
}

export const createSiteUrls = count => Array.from({ length: count }, () => createSiteUrl())

/** Returns the time until all of `urls`, fetched at once, have loaded. */
export async function timeFetches(dsh, urls) {
  const { results, ms } = await dsh.run(async ({ fetch }, all) => {
    const started = performance.now()
    return { results: await Promise.all(all.map(url => fetch(url))), ms: performance.now() - started }
  }, urls)
  const failure = results.find(({ text }) => !text?.startsWith('public page'))
  if (failure) throw new Error(`a page did not load: ${failure.error}`)
  return ms
}

/** The subjects take turns, so that a change in the machine's speed affects all of them. Returns each one's median. */
export async function compareSubjects(subjects, sampleCount, measure) {
  const series = Object.entries(subjects).map(([name, subject]) => ({ name, subject, samples: [] }))
  for (let index = 0; index < sampleCount; index++) {
    for (const { subject, samples } of series) samples.push(await measure(subject))
  }
  return Object.fromEntries(series.map(({ name, samples }) => [name, getMedian(samples)]))
}
