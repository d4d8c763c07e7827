import assert from 'node:assert/strict'
import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { test } from 'node:test'
import { Guard } from 'dsh-fakeip-guard/native'

// Without it, no private peer of a local proxy is detected. On macOS it depends on `netstat`.
test("this machine's TCP table shows a new connection to a private address", async t => {
  const server = createServer(socket => socket.on('error', () => {})).unref()
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const { port } = server.address()
  const watch = await new Guard().watchPeers({ address: '93.184.216.34', port }, 'Always')
  assert.equal(await watch.finish(0), null)
  const socket = connect(port, '127.0.0.1')
  t.after(() => socket.destroy())
  await once(socket, 'connect')
  assert.deepEqual(await watch.finish(0), { kind: 'PrivatePeer' }, 'the TCP table shows no connection of our own')
})
