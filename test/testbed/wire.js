// Socket relays with a simulated round-trip time.
import { once } from 'node:events'
import { connect } from 'node:net'

export const ignore = () => {}
const keepDueTime = due => due

/** Node can't reset a socket that is being shut down, and would then never exit. */
export const sendReset = socket => (socket.writableEnded ? socket.destroy() : socket.resetAndDestroy())

/** Starts a server on a free loopback port, and returns the port. Neither it nor its connections keep the process alive. */
export async function listen(server, port = 0, host = '127.0.0.1') {
  server.on('connection', socket => socket.unref())
  await once(server.listen({ port, host, backlog: 4096 }).unref(), 'listening')
  return server.address().port
}

/**
 * Joins `client` to a new connection. The kernel here may have no netem, so this function adds the delay: one round trip for the
 * TCP handshake, then half of one in each direction. `hold` may postpone the time when a chunk of the client's is due.
 * `freeze()` drops all further bytes, as a dead path does.
 */
export function splice(client, target, rtt = 0, hold = keepDueTime) {
  const server = connect({ ...target, noDelay: true, allowHalfOpen: true }).unref()
  let isFrozen = false
  const forward = (from, to, notBefore, getDueTime) => {
    const queue = []
    const pump = () => {
      while (queue.length > 0 && queue[0].due <= performance.now() + 0.5) queue.shift().act()
      if (queue.length > 0) setTimeout(pump, Math.max(1, queue[0].due - performance.now()))
    }
    const schedule = (act, chunk) => {
      const arrival = Math.max(performance.now(), notBefore) + rtt / 2
      if (!isFrozen && queue.push({ act, due: chunk ? getDueTime(arrival, chunk) : arrival }) === 1) pump()
    }
    from.on('data', chunk => schedule(() => to.write(chunk), chunk)).on('end', () => schedule(() => to.end()))
    from.on('error', ignore).on('close', () => schedule(() => to.destroySoon()))
  }
  forward(client, server, performance.now() + rtt, hold)
  forward(server, client, 0, keepDueTime)
  return {
    server,
    freeze() {
      isFrozen = true
      server.destroy()
      client.on('end', () => client.destroy())
    },
  }
}
