// The guarded baseline: it caches verdicts, opens a TLS connection for each DoH query, and then uses DSH's transport.
import { lookup } from 'node:dns/promises'
import { once } from 'node:events'
import { connect } from 'node:http2'
import packet from 'dns-packet'
import ipaddr from 'ipaddr.js'

export const inject = ['web']

async function queryAddresses(name, type) {
  const session = connect('https://1.1.1.1', { servername: 'cloudflare-dns.com' })
  const stream = session.request({
    ':method': 'POST',
    ':path': '/dns-query',
    'content-type': 'application/dns-message',
  })
  stream.end(packet.encode({ type: 'query', flags: packet.RECURSION_DESIRED, questions: [{ name, type }] }))
  await once(stream, 'response')
  const { answers } = packet.decode(Buffer.concat(await stream.toArray()))
  session.close()
  return answers.map(({ data }) => data)
}

export function apply(ctx) {
  const verdicts = new Map()
  async function verifyName(name) {
    const addresses = (await Promise.all([queryAddresses(name, 'A'), queryAddresses(name, 'AAAA')])).flat()
    if (addresses.length === 0 || addresses.some(address => ipaddr.parse(address).range() !== 'unicast'))
      throw new Error(`${name} is not public`)
  }
  const verifyOnce = name => verdicts.get(name) ?? verdicts.set(name, verifyName(name)).get(name)
  void ctx.root.loader.await().then(() => {
    const provider = ctx.web.fetchProviders.get('http')
    const requestOnce = provider.requestOnce.bind(provider)
    provider.resolveAddresses = name => lookup(name, { all: true })
    provider.requestOnce = (url, signal) => verifyOnce(url.hostname).then(() => requestOnce(url, signal))
  })
}
