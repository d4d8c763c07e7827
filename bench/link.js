// Whole fetches over a link with a delay, through the simulated proxy.
import { setTimeout as sleep } from 'node:timers/promises'
import { CONTENDERS, runContenders, startContender } from './contenders.js'
import {
  compareSubjects,
  createSiteUrl,
  createSiteUrls,
  getMedian,
  printComparison,
  setDelays,
  testbed,
  timeFetches,
} from './measure.js'

/** From boot to the first fetch: less than a model needs for its first tool call. */
const FIRST_FETCH_DELAY_MS = 1500
const PAGE_INTERVAL_MS = 8000

function timeFirstFetch(env) {
  return compareSubjects(Object.fromEntries(CONTENDERS.map(name => [name, name])), 3, async name => {
    const dsh = await startContender(name, { env })
    await sleep(FIRST_FETCH_DELAY_MS)
    return timeFetches(dsh, createSiteUrls(1)).finally(() => dsh.stop())
  })
}

/** Returns the sum of the five fetches' times. */
async function timeVisit(dsh, startDelayMs) {
  const site = createSiteUrl()
  let totalMs = 0
  for (let page = 0; page < 5; page++) {
    await sleep(page === 0 ? startDelayMs : PAGE_INTERVAL_MS)
    totalMs += await timeFetches(dsh, [site + page])
  }
  return totalMs
}

/** Three visits for each contender. They overlap, with staggered starts. */
async function timeVisits(hosts) {
  let visitCount = 0
  const timeContender = async ([name, dsh]) => {
    const visits = Array.from({ length: 3 }, () => timeVisit(dsh, 650 * visitCount++))
    return [name, getMedian(await Promise.all(visits))]
  }
  return Object.fromEntries(await Promise.all(Object.entries(hosts).map(timeContender)))
}

async function timeWorkloads(hosts) {
  const timeWorkload = listUrls => compareSubjects(hosts, 9, dsh => timeFetches(dsh, listUrls()))
  const results = {
    '50 new sites at once': await timeWorkload(() => createSiteUrls(50)),
    '50 pages of a new site at once': await timeWorkload(() =>
      Array(50)
        .fill(createSiteUrl())
        .map((site, page) => site + page),
    ),
    'New https site': await timeWorkload(() => [createSiteUrl()]),
    'New plain http site': await timeWorkload(() => [createSiteUrl('http')]),
    'Visit of 5 pages, 8 s apart': await timeVisits(hosts),
  }
  setDelays({ site: 20, resolver: 200 })
  return { ...results, 'New site at 20 ms, resolver at 200 ms': await timeWorkload(() => [createSiteUrl()]) }
}

export async function measureLink() {
  const proxyVariables = { HTTPS_PROXY: testbed.httpProxy, HTTP_PROXY: testbed.httpProxy }
  for (const [route, env] of Object.entries({ TUN: {}, HTTPS_PROXY: proxyVariables })) {
    testbed.reset()
    testbed.http2 = true
    setDelays()
    const firstFetch = await timeFirstFetch(env)
    const results = await runContenders({ env }, timeWorkloads)
    printComparison(`${route}, 100 ms round trip`, { 'First fetch after boot': firstFetch, ...results })
  }
}
