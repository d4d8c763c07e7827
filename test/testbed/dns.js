// DNS messages for the testbed's servers.
import { createSocket } from 'node:dgram'
import { once } from 'node:events'
import { isIPv4 } from 'node:net'
import packet from 'dns-packet'
import ipaddr from 'ipaddr.js'

const RCODES = { SERVFAIL: 2, NXDOMAIN: 3, REFUSED: 5 }

export function parseQuestion(bytes) {
  const query = packet.decode(bytes)
  return { query, name: query.questions[0].name.toLowerCase(), type: query.questions[0].type }
}

/**
 * `entry` is a list of addresses, an rcode's name, 'SILENT', or `{ A, AAAA, ttl }` with one of those for each family.
 */
export function encodeResponse(query, entry, { ttl = 60, ...overrides } = {}) {
  const { name, type } = query.questions[0]
  const found = entry[type] ?? (Array.isArray(entry) || typeof entry === 'string' ? entry : [])
  if (found === 'SILENT') return undefined
  const addresses = typeof found === 'string' ? [] : found.filter(address => type === (isIPv4(address) ? 'A' : 'AAAA'))
  return packet.encode({
    id: query.id,
    type: 'response',
    questions: query.questions,
    answers: addresses.map(address => ({
      name,
      type,
      ttl: entry.ttl ?? ttl,
      data: ipaddr.parse(address).toNormalizedString(),
    })),
    ...overrides,
    flags: packet.RECURSION_DESIRED | packet.RECURSION_AVAILABLE | (RCODES[found] ?? 0) | (overrides.flags ?? 0),
  })
}

export async function serveUdp(address, answer, getDelayMs = () => 0) {
  const socket = createSocket({ type: 'udp4', recvBufferSize: 1 << 22 }).on('message', (bytes, from) => {
    const reply = answer(bytes)
    const send = () => socket.send(reply, from.port, from.address)
    if (reply && getDelayMs(bytes) > 0) setTimeout(send, getDelayMs(bytes))
    else if (reply) send()
  })
  await once(socket.bind(53, address).unref(), 'listening')
  return socket
}

/** DNS over a stream: each message follows its length. */
export function serveStream(socket, answer) {
  let buffered = Buffer.alloc(0)
  socket
    .on('error', () => {})
    .on('data', chunk => {
      buffered = Buffer.concat([buffered, chunk])
      while (buffered.length >= 2 && buffered.length >= 2 + buffered.readUInt16BE()) {
        const end = 2 + buffered.readUInt16BE()
        const reply = answer(buffered.subarray(2, end))
        buffered = buffered.subarray(end)
        if (reply) socket.write(Buffer.concat([Buffer.from([reply.length >> 8, reply.length & 255]), reply]))
      }
    })
}
