// Each adapter beside the client that it guards.
import { truncateSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { runCommand } from '../test/testbed/command.js'
import { createTempDirectory } from '../test/testbed/install.js'
import { compareSubjects, printTable, setDelays, testbed } from './measure.js'

const CLIENT = fileURLToPath(new URL('adapter-client.js', import.meta.url))
const VARIANTS = { 'No guard': 'baseline', hostname: 'hostname', Default: 'auto' }
const WORKLOADS = {
  '1 request, no delay': { delayMs: 0, args: ['1', '1500'] },
  '200 at once, no delay': { delayMs: 0, args: ['200', '15'] },
  '200 at once, 100 ms': { delayMs: 100, args: ['200', '9'] },
  '200 at once, 100 ms, new process': { delayMs: 100, args: ['200', '1'] },
}

function compareVariants(adapter, args, variables) {
  return compareSubjects(VARIANTS, 3, async variant => {
    const env = { ...process.env, ...variables }
    const { code, stdout, stderr } = await runCommand(process.execPath, [CLIENT, adapter, variant, ...args], { env })
    if (code !== 0) throw new Error(stderr)
    return Number(stdout)
  })
}

export async function measureAdapters() {
  testbed.reset()
  testbed.http2 = true
  const rows = []
  for (const adapter of ['createFetch', 'createDispatcher', 'createAgent']) {
    for (const [workload, { delayMs, args }] of Object.entries(WORKLOADS)) {
      setDelays({ site: delayMs, resolver: delayMs })
      rows.push({ Adapter: adapter, Workload: workload, ...(await compareVariants(adapter, args)) })
    }
  }
  printTable('Adapters: median ms', rows)
}

export async function measureUploads() {
  testbed.reset()
  testbed.http2 = true
  const file = join(createTempDirectory('upload'), 'body')
  writeFileSync(file, '')
  truncateSync(file, 200 * 2 ** 20)
  const rows = []
  for (const body of ['Blob', 'FormData', 'Request']) {
    rows.push({ Body: body, ...(await compareVariants('createFetch', ['upload', body], { UPLOAD_FILE: file })) })
  }
  printTable("A 200 MiB upload, beside Node's fetch: peak MiB", rows)
}
