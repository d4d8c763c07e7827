// The real web_fetch tool behind a fake-IP proxy, without the plugin and with it.
import assert from 'node:assert/strict'
import { unavailable } from './testbed/enter.js'
import { createHome } from './testbed/install.js'
import { Testbed } from './testbed/testbed.js'
import { askModelToFetch } from './testbed/model.js'

if (unavailable) {
  console.error(`The demo can't run here: ${unavailable}.`)
  process.exit(1)
}

const testbed = await Testbed.start()
const URLS = ['https://news.pages.com/', 'https://loop.inside.com/']
testbed.publicZone.set('loop.inside.com', ['127.0.0.1'])
console.log(
  `The proxy's DNS gives news.pages.com the fake address ${testbed.proxy.getFakeAddress('news.pages.com')}; it is a public site.`,
)
console.log(
  `It gives loop.inside.com ${testbed.proxy.getFakeAddress('loop.inside.com')}; that name really points to 127.0.0.1.`,
)

async function showFetches(title, spec) {
  console.log(`\n${title}`)
  const results = await askModelToFetch(createHome({ profile: 'headless', spec }), URLS)
  for (const [index, text] of results.entries())
    console.log(`  web_fetch ${URLS[index]}\n${text.replaceAll(/\n+/g, '\n').replaceAll(/^/gm, '    ')}`)
  return results
}

const [refused] = await showFetches('DSH 0.2.1rc2 without the plugin', null)
const [page, stillRefused] = await showFetches('The same with dsh-fakeip-guard, installed by git spec')
console.log(`\nRequests that reached the service on 127.0.0.1: ${testbed.canaryHits.length}`)

assert.match(refused, /non-public IP address/)
assert.match(page, /public page of news\.pages\.com/)
assert.match(stillRefused, /non-public IP address/)
assert.deepEqual(testbed.canaryHits, [])
