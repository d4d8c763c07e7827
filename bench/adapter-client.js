// Runs one workload with one client, in a process of its own, and prints the result as JSON.
import { openAsBlob } from 'node:fs'
import { Agent, get } from 'node:https'
import { text } from 'node:stream/consumers'

const [adapter, variant, workload, argument] = process.argv.slice(2)
const isGuarded = variant !== 'baseline'
const guard = isGuarded && (await import('../fetch.js'))
const config = { mode: variant }

const readWith = fetch => async url => (await fetch(url)).text()
const CLIENT_FACTORIES = {
  createFetch: async () => readWith(isGuarded ? guard.createFetch(config) : (await import('undici')).fetch),
  async createDispatcher() {
    const dispatcher = isGuarded ? guard.createDispatcher(config) : undefined
    const { request } = await import('undici')
    return async url => (await request(url, { dispatcher })).body.text()
  },
  createAgent() {
    const agent = isGuarded ? guard.createAgent(config) : new Agent({ keepAlive: true })
    return url => new Promise((resolve, reject) => get(url, { agent }, resolve).on('error', reject)).then(text)
  },
}

async function timeRequests(requestCount, sampleCount) {
  const read = await CLIENT_FACTORIES[adapter]()
  const samples = []
  for (let index = 0; index < sampleCount; index++) {
    const started = performance.now()
    const pages = await Promise.all(Array.from({ length: requestCount }, () => read('https://a.pages.com/')))
    samples.push(performance.now() - started)
    if (!pages.every(page => page.startsWith('public page'))) throw new Error('a page did not load')
  }
  return samples.toSorted((a, b) => a - b)[sampleCount >> 1]
}

/** Returns the peak resident memory in MiB. */
async function measureUpload() {
  const fetch = isGuarded ? guard.createFetch(config) : globalThis.fetch
  const file = await openAsBlob(process.env.UPLOAD_FILE)
  const form = new FormData()
  form.append('file', file)
  const url = 'https://a.pages.com/count'
  const init = { method: 'POST', body: argument === 'FormData' ? form : file }
  const response = await (argument === 'Request' ? fetch(new Request(url, init)) : fetch(url, init))
  if (!(Number(await response.text()) >= file.size)) throw new Error('the upload is incomplete')
  return process.resourceUsage().maxRSS / 1024
}

console.log(await (workload === 'upload' ? measureUpload() : timeRequests(Number(workload), Number(argument))))
process.exit()
