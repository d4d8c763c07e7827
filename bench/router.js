// Whole fetches through real sing-box, on its machine and behind it.
import { prepareNetwork, Proxies } from '../test/testbed/real-proxies.js'
import { runContenders } from './contenders.js'
import { compareSubjects, createSiteUrls, printComparison, setDelays, testbed, timeFetches } from './measure.js'

const WORKLOADS = {
  '50 new sites at once': { siteCount: 50 },
  'New site': { siteCount: 1 },
  'New site and resolver at 15 ms': { siteCount: 1, site: 15, resolver: 15 },
}

async function timeWorkloads(hosts) {
  const results = {}
  for (const [workload, { siteCount, ...delays }] of Object.entries(WORKLOADS)) {
    setDelays(delays)
    results[workload] = await compareSubjects(hosts, 15, dsh => timeFetches(dsh, createSiteUrls(siteCount)))
  }
  return results
}

export async function measureRouter() {
  const proxies = new Proxies()
  const launcher = await prepareNetwork(testbed)
  testbed.reset()
  testbed.http2 = true
  testbed.setResolvConf({ nameserver: await proxies.startSingBox({ ranges: [] }) })
  for (const [location, options] of Object.entries({ 'on this machine': {}, 'on a router': { launcher } })) {
    printComparison(`sing-box ${location}, 100 ms round trip`, await runContenders(options, timeWorkloads))
  }
  await proxies.stop()
}
